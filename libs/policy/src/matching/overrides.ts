import type { CallerSource, Override, Rule } from '../service-policy';
import { parseCallerRange } from './address';
import type { Caller } from './caller-cache';
import { isHashedValue, isPathSource, namePrefixOf, typedValue } from './caller-names';
import { hostWithPort, isHostHeader } from './header-spellings';
import { rangeSetOf, type RangeSet } from './range-map';
import { fingerprint, isFingerprint } from './secrets';
import type { PlanHolder, RequestIdentity } from './request-identity';

/** Whom an override is picked for: a request's identity, or a caller that is looked up by name. */
export type OverrideSubject = Pick<RequestIdentity, 'identityContext' | 'plan'> &
  Partial<Pick<RequestIdentity, 'request'>>;

type CallerTest = (caller: Caller, subject: OverrideSubject) => boolean;

interface CompiledOverride {
  override: Override;
  matchesCaller: CallerTest | undefined;
  plans: string[] | undefined;
}

/** Picks the override that replaces a rule's limits. */
export class Overrides {
  private readonly overrides: CompiledOverride[];
  private readonly planHolder: PlanHolder;

  constructor({ overrides, by }: Rule) {
    this.overrides = overrides.map((override) => ({
      override,
      matchesCaller: override.callers && callerTest(by[0] ?? { kind: 'all' }, override.callers),
      plans: override.plans?.map((plan) => plan.toLowerCase()),
    }));
    const holder = by.find(({ kind }) => kind === 'user' || kind === 'apiKey' || kind === 'account')?.kind;
    this.planHolder = holder === 'user' || holder === 'apiKey' ? holder : 'either';
  }

  /** Whether picking an override may look up the user's plan. */
  get readsUser(): boolean {
    return this.planHolder !== 'apiKey' && this.overrides.some(({ plans }) => plans);
  }

  /** The index of the first override that applies, or -1. */
  indexFor(subject: OverrideSubject, firstValue: Caller | undefined): number {
    let index = 0;
    for (const override of this.overrides) {
      if (this.applies(override, subject, firstValue)) return index;
      index++;
    }
    return -1;
  }

  private applies(
    { override, matchesCaller, plans }: CompiledOverride,
    subject: OverrideSubject,
    value: Caller | undefined,
  ): boolean {
    const { locations, untilMs } = override;
    if (matchesCaller && !(value && matchesCaller(value, subject))) return false;
    if (locations && !locations.includes(subject.identityContext.location)) return false;
    if (plans) {
      const plan = subject.plan(this.planHolder);
      if (plan === undefined || !plans.includes(plan)) return false;
    }
    return untilMs === undefined || subject.identityContext.now() < untilMs;
  }
}

function callerTest(source: CallerSource, values: readonly string[]): CallerTest {
  if (source.kind === 'ip') {
    const ranges: RangeSet = rangeSetOf(values.map(parseCallerRange));
    return ({ address }, { request }) => ranges.covers(address, undefined, request?.stated?.ipPrefixLength);
  }
  const prefix = namePrefixOf(source);
  if (isPathSource(source)) return parameterTest(prefix, values);
  const isSecret = source.kind === 'apiKey' || source.kind === 'header';
  const isHost = source.kind === 'header' && isHostHeader(source.name);
  const names = new Set(
    values.map((value) => prefix + typedValue(isHost ? hostWithPort(value) : value, isSecret)),
  );
  const isListed = (name: string): boolean => names.has(name);
  if (source.kind !== 'header') return ({ name, aliases }) => aliases?.some(isListed) ?? names.has(name);
  // A header may have become secret, or stopped being so, since the values were saved: compare fingerprints.
  return ({ name, aliases }, { identityContext }) => {
    if (aliases) return aliases.some(isListed);
    const value = name.slice(prefix.length);
    return names.has(isFingerprint(value) ? name : identityContext.callers.byValue(prefix, value, true).name);
  };
}

/**
 * An override may give a path parameter's value or its fingerprint, and so may the traffic sample. What looks like
 * a fingerprint also matches as a value, since some APIs have such digests in their paths.
 */
function parameterTest(prefix: string, values: readonly string[]): CallerTest {
  const fingerprintOf = (value: string): string =>
    isFingerprint(value)
      ? value.toLowerCase()
      : isHashedValue(value)
        ? `sha256:${value.slice(1)}`
        : fingerprint(value);
  const names = new Set(
    values.flatMap((value) => [prefix + typedValue(value, false), prefix + fingerprintOf(value)]),
  );
  if (!values.some(isFingerprint)) return ({ name }) => names.has(name);
  return ({ name }, { identityContext: { callers } }) => {
    if (names.has(name)) return true;
    const value = name.slice(prefix.length);
    return names.has(
      isHashedValue(value) ? prefix + fingerprintOf(value) : callers.byValue(prefix, value, true).name,
    );
  };
}
