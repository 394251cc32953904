// One caller's counts, found by the caller's name and not by a request.

import type { Limiter } from '@weir/limiter';
import {
  callerNamed,
  callerParts,
  canonicalCaller,
  countedName,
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
import type { LimitStatus } from './types';

interface CountedCaller {
  compiled: CompiledRule<EngineRule>;
  caller: string;
}

export async function lookUpCaller(
  limiter: Limiter,
  service: CompiledService,
  typed: string,
): Promise<LimitStatus[]> {
  const { identityContext } = service;
  const name = nameIn(service, typed);
  const parts = callerParts(name).map(callerOf);
  const subject = {
    identityContext,
    plan: () => parts.map((part) => planOf(part, identityContext)).find(Boolean),
  };
  const statuses = countsOf(service, name).flatMap(({ compiled: { entry, overrides }, caller }) => {
    const [first = caller] = callerParts(caller);
    const isFallback = first.startsWith('ip:') && entry.rule.by[0]?.kind !== 'ip';
    const limits = entry.limitsUnder(overrides.indexFor(subject, isFallback ? undefined : callerOf(first)));
    return limits.map((limit) => limit.claim(caller, 0, 0));
  });
  if (statuses.length > 0) await limiter.take(statuses);
  return statuses;
}

export async function resetCaller(limiter: Limiter, service: CompiledService, typed: string): Promise<void> {
  const claims = countsOf(service, nameIn(service, typed)).flatMap(({ compiled: { entry }, caller }) =>
    [entry.limits, ...entry.overrideLimits]
      .flat()
      .flatMap((limit) => [limit.claim(caller, 0, 0), limit.claim(caller, 0, 0, true)]),
  );
  if (claims.length > 0) await limiter.reset(claims);
}

function nameIn(service: CompiledService, typed: string): string {
  const { policy } = service.config;
  const names = typedSpellings(typed, policy).flatMap((each) => canonicalCaller(each, policy.apiKey) ?? []);
  const hasRecord = (name: string): boolean =>
    Boolean(service.identityContext.membershipOf(callerNamed(name)));
  return countedName(names, policy, hasRecord) ?? '';
}

/** The rules that could count this caller, each with the name that it counts under. */
function countsOf({ documents, identityContext }: CompiledService, name: string): CountedCaller[] {
  const parts = callerParts(name);
  const account = identityContext.membershipOf(callerNamed(name))?.account?.name;
  return documents
    .flatMap(({ ruleSet }) => ruleSet.rules)
    .flatMap((compiled) => {
      const { by } = compiled.entry.rule;
      if (by.length !== parts.length || !by.every((source, index) => yields(source, parts[index] ?? '')))
        return [];
      return { compiled, caller: by[0]?.kind === 'account' ? (account ?? name) : name };
    });
}

function yields(source: CallerSource, part: string): boolean {
  const named = parseCaller(part)?.source;
  if (!named) return false;
  if (named.kind === source.kind) return !('name' in named && 'name' in source) || named.name === source.name;
  if (source.kind === 'all' || source.kind === 'upstream') return named.kind === 'all';
  return named.kind === 'ip' || (source.kind === 'account' && ['user', 'apiKey'].includes(named.kind));
}

function callerOf(name: string): Caller {
  return {
    name,
    address: name.startsWith('ip:') ? parseCallerRange(name.slice('ip:'.length))?.base : undefined,
  };
}
