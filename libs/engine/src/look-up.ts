// One caller's counts, found by the caller's name and not by a request.

import type { Claim, Limiter } from '@weir/limiter';
import {
  asCounted,
  callerNamed,
  callerParts,
  canonicalCaller,
  countedName,
  formatAddress,
  isKnownKey,
  parseCaller,
  parseCallerRange,
  planOf,
  typedSpellings,
  type Caller,
  type CallerSource,
  type CompiledRule,
} from '@weir/policy';
import type { CompiledService } from './config/catalog';
import type { EngineRule } from './config/documents';
import { describeLimit } from './describe-limit';
import { banOf, longestOf } from './request/bans';
import { versionsOfCaller } from './rollouts/choose-version';
import type { CallerLimit, Count } from './types';

type Compiled = CompiledRule<EngineRule>;

export async function lookUpCaller(
  limiter: Limiter,
  service: CompiledService,
  typed: string,
  seen: readonly Count[] = [],
): Promise<CallerLimit[]> {
  const name = nameIn(service, typed);
  if (name === undefined || isRange(name)) return [];
  if (!service.rollout) return lookUpName(limiter, service, name, seen);
  const found: CallerLimit[] = [];
  for (const version of versionsOfCaller(service.rollout, name)) {
    const limits = await lookUpName(limiter, version, name, seen);
    const listed = new Set(found.map(describeCount));
    for (const limit of limits.filter((each) => !listed.has(describeCount(each)))) {
      if (limit.active.rule.owner === service.config.policy.service) limit.version = version.config.version;
      found.push(limit);
    }
  }
  return found;
}

function describeCount({ active, caller }: CallerLimit): string {
  return JSON.stringify([active.rule.owner, active.rule.rule.name, caller, describeLimit(active)]);
}

async function lookUpName(
  limiter: Limiter,
  service: CompiledService,
  name: string,
  seen: readonly Count[],
): Promise<CallerLimit[]> {
  const { documents, identityContext } = service;
  const account = identityContext.membershipOf(callerNamed(name))?.account?.name;
  const limits = documents
    .flatMap(({ ruleSet }) => ruleSet.rules)
    .flatMap((compiled) => {
      const callers = new Set([
        ...countedAs(compiled.entry, name, account).filter((caller) => !isUnknownKey(service, caller)),
        // A rule may count by something else today than when a count was seen.
        ...callersOf(seen, compiled.entry).filter((caller) => couldCount(compiled.entry, caller)),
      ]);
      return [...callers].flatMap((caller) =>
        limitsOf(compiled, caller, name, service).map((limit) => ({
          ...limit,
          relation: relationOf(caller, name, account),
        })),
      );
    });
  const bans = limits.map((limit) => banOf(limit)?.checks(limit.caller, true));
  const claims = [...limits, ...bans.flatMap((checks) => checks ?? [])];
  // A look-up is never refused, so any other outcome means that the counts were not read.
  if (limits.length > 0 && (await limiter.take(claims)).outcome !== 'allowed')
    throw new Error("The counts can't be read.");
  for (const [index, checks] of bans.entries()) {
    const ban = checks && longestOf(checks);
    if (ban?.remaining === 0) limits[index]!.bannedMs = ban.resetMs;
  }
  return limits;
}

export async function resetCounts(
  limiter: Limiter,
  { documents, rollout }: CompiledService,
  counts: readonly Count[],
): Promise<void> {
  const claims = [...documents, ...(rollout ? [rollout.staged.documents[0]] : [])]
    .flatMap(({ rules }) => rules)
    .flatMap((rule) => callersOf(counts, rule).flatMap((caller) => claimsToReset(rule, caller)));
  if (claims.length > 0) await limiter.reset(claims);
}

/** Slots stay, since their requests are still running. The ban goes last, so that no refusal can start it again. */
function claimsToReset(rule: EngineRule, caller: string): Claim[] {
  const counts = [rule.limits, ...rule.overrideLimits]
    .flat()
    .flatMap((limit) => [limit.claim(caller, 0, 0), limit.claim(caller, 0, 0, true)]);
  if (!rule.ban) return counts;
  const counted = counts.flatMap((claim) => banOf(claim)?.counted(claim, 0) ?? []);
  return [...counts, ...counted, ...rule.ban.checks(caller, true)];
}

function nameIn(service: CompiledService, typed: string): string | undefined {
  const { policy } = service.config;
  const names = typedSpellings(typed, policy).flatMap((each) => canonicalCaller(each, policy.apiKeys) ?? []);
  const hasRecord = (name: string): boolean =>
    Boolean(service.identityContext.membershipOf(callerNamed(name)));
  const name = countedName(names, policy, hasRecord);
  const policies = service.documents.map(({ config }) => config.policy);
  return name && asCounted(name, policies);
}

/** Under `unknownKeys: anonymous` such a key has no count: its address has. */
function isUnknownKey({ config: { policy }, identityContext }: CompiledService, caller: string): boolean {
  const isUnknown = (part: string): boolean =>
    part.startsWith('apiKey:') && !isKnownKey(callerNamed(part), { policy, identityContext });
  return policy.unknownKeys === 'anonymous' && callerParts(caller).some(isUnknown);
}

function callersOf(counts: readonly Count[], { owner, rule }: EngineRule): string[] {
  return counts
    .filter((count) => count.owner === owner && count.rule === rule.name)
    .map(({ caller }) => caller);
}

/** The name under which a rule counts a caller's requests, where that follows from the caller's own. */
function countedAs(entry: EngineRule, name: string, account: string | undefined): string[] {
  const [first, ...others] = entry.rule.by;
  if (first?.kind === 'all' && others.length === 0) return ['all'];
  if (!couldCount(entry, name)) return [];
  return [first?.kind === 'account' ? (account ?? name) : name];
}

function couldCount({ rule: { by } }: EngineRule, name: string): boolean {
  const parts = callerParts(name);
  return by.length === parts.length && by.every((source, index) => yields(source, parts[index] ?? ''));
}

function yields(source: CallerSource, part: string): boolean {
  const named = parseCaller(part)?.source;
  if (!named) return false;
  if (named.kind === source.kind) return !('name' in named && 'name' in source) || named.name === source.name;
  if (source.kind === 'all' || source.kind === 'upstream') return named.kind === 'all';
  return named.kind === 'ip' || (source.kind === 'account' && ['user', 'apiKey'].includes(named.kind));
}

/** The limits of one count, as they apply to the requests of the caller `name`. */
function limitsOf(
  { entry, overrides }: Compiled,
  caller: string,
  name: string,
  { identityContext, config: { policy } }: CompiledService,
): Omit<CallerLimit, 'relation'>[] {
  const { by } = entry.rule;
  const parts = callerParts(caller);
  const standsIn = (part: string, index: number): boolean =>
    part.startsWith('ip:') && by[index]?.kind !== 'ip';
  const [first = caller] = parts;
  const plan = (holder: string): string | undefined =>
    [...callerParts(name), ...parts]
      .filter((part) => holder === 'either' || part.startsWith(`${holder}:`))
      .map((part) => planOf(callerNamed(part), identityContext))
      .find(Boolean);
  const override = overrides.indexFor(
    { identityContext, policy, parts, plan },
    standsIn(first, 0) ? undefined : callerOf(first),
  );
  const facts = {
    override,
    isFallback: parts.some(standsIn),
    canOverride: by[0]?.kind !== 'all' && parseCaller(first)?.source.kind === by[0]?.kind,
  };
  const rates = entry.limitsUnder(override).map((limit) => limit.claim(caller, 0, 0));
  const slots = entry.concurrentLimits?.[override + 1]?.claim(caller, 0) ?? [];
  return rates.concat(slots).map((claim) => ({ ...claim, ...facts }));
}

function relationOf(caller: string, name: string, account: string | undefined): CallerLimit['relation'] {
  const parts = callerParts(caller);
  if (callerParts(name).every((part) => parts.includes(part))) return 'own';
  return account !== undefined && parts.includes(account) ? 'account' : 'shared';
}

function callerOf(name: string): Caller {
  return callerNamed(
    name,
    name.startsWith('ip:') ? parseCallerRange(name.slice('ip:'.length))?.base : undefined,
  );
}

/** A range can be blocked, but each of its addresses has its own counts. */
function isRange(name: string): boolean {
  const { address } = callerOf(name);
  return address !== undefined && canonicalCaller(`ip:${formatAddress(address)}`) !== name;
}
