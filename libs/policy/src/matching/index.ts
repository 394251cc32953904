export {
  canonicalRange,
  enclosingRanges,
  formatAddress,
  parseAddress,
  parseCallerRange,
  parseRange,
  type AddressRange,
} from './address';
export { CallerCache, callerNamed, type Caller } from './caller-cache';
export { callerParts, canonicalCaller, formatCaller, namePrefixOf, parseCaller } from './caller-names';
export { userInClaims } from './claims';
export type { Mismatch } from './conditions';
export { countedName, typedSpellings } from './counted-spelling';
export { canonicalHost } from './host';
export { appended } from './lists';
export {
  canonicalPathPrefix,
  parsePathPattern,
  pathParameters,
  pathPatternProblem,
  pathPrefixProblem,
  takesEveryPath,
  type PathPattern,
} from './path-pattern';
export {
  concealAttribute,
  concealCaller,
  concealPath,
  hasConcealedParameter,
  KnownSegments,
} from './path-secrets';
export { RangeMap, rangeSetOf, type RangeSet } from './range-map';
export { readingsOf } from './readings';
export { ownValue, preflightMethodOf, type RequestFacts, type StatedFacts } from './request';
export { isProxying, Routes, isUnderQuota } from './routes';
export { RuleSet, type CompiledRule, type Match } from './rule-set';
export { fingerprint, isFingerprint, isSecretHeader, isSecretSource } from './secrets';
export {
  IDENTITY_WARNINGS,
  planOf,
  RequestIdentity,
  type IdentityWarning,
  type PlanAndAccount,
  type IdentityContext,
} from './request-identity';
export { resolveDotSegments } from './target';
export { unsliced } from './text';
export { callerForms, readCaller, type CallerKind } from './typed-caller';
