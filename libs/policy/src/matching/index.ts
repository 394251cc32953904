export {
  canonicalRange,
  enclosingRanges,
  formatAddress,
  parseAddress,
  parseCallerRange,
  parseRange,
  type AddressRange,
} from './address';
export { isKnownKey } from './api-keys';
export { asCounted, attributeValuesIn, foldedUnlessHashed } from './attribute-names';
export type { AttributeReader } from './attribute-reader';
export { CallerCache, callerNamed, callerWithAliases, type Caller } from './caller-cache';
export {
  callerParts,
  canonicalCaller,
  combinedName,
  formatCaller,
  namePrefixOf,
  parseCaller,
} from './caller-names';
export { tokenOf } from './claims';
export type { CompiledRule } from './compiled-rule';
export { concealPath } from './conceal-path';
export type { Mismatch } from './conditions';
export { countedName, typedSpellings } from './counted-spelling';
export { canonicalHost, canonicalHostPattern, exampleHost, ownerOfHost, patternsCovering } from './host';
export {
  IDENTITY_WARNINGS,
  planOf,
  USER_WARNINGS,
  type IdentityContext,
  type IdentityWarning,
  type PlanAndAccount,
  type VerifiedToken,
} from './identity-context';
export { appended } from './lists';
export {
  canonicalPathPrefix,
  parsePathPattern,
  pathParameters,
  pathPatternProblem,
  pathPrefixProblem,
  takesEveryPath,
  type PathPattern,
  type PatternSegment,
} from './path-pattern';
export { concealAttribute, concealCaller, hasConcealedParameter, KnownSegments } from './path-secrets';
export { RangeMap, rangeSetOf, type RangeSet } from './range-map';
export { readingsFor } from './readings';
export {
  EMPTY_BODY,
  ownValue,
  preflightMethodOf,
  RequestWithBody,
  type RequestBody,
  type RequestFacts,
  type StatedFacts,
} from './request';
export { isProxying, Routes, isUnderQuota } from './routes';
export { RuleSet, type Match } from './rule-set';
export { fingerprint, isFingerprint, isSecretHeader, isSecretSource } from './secrets';
export { RequestIdentity } from './request-identity';
export { matchTemplate, templateKey, type SegmentTemplate } from './segment-template';
export { resolveDotSegments } from './target';
export { bytesOfEscapes, textOfBytes, unsliced } from './text';
export { callerForms, readCaller, type CallerKind, type TypedCaller } from './typed-caller';
