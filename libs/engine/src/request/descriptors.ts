// Envoy describes one request in several descriptors, which pass or fail together.
import type { RequestFacts } from '@weir/policy';
import type { CompiledService } from '../config/catalog';
import type { Decision, LimitStatus } from '../types';
import { claimsOf } from './claims';
import { RequestContext } from './context';
import { instancesInTurn, take } from './decide';
import { ALLOWED, countOutcome, decisionOf, refuses, type Counted } from './decision';
import type { Pipeline } from './pipeline';

export async function decideDescriptors(
  pipeline: Pipeline,
  service: CompiledService,
  requests: readonly RequestFacts[],
  timeoutMs?: number,
): Promise<Decision[]> {
  const contexts = requests.map(
    (request) => new RequestContext(service, request, request.stated?.refund ? 'charge' : 'check', true),
  );
  await Promise.all(contexts.map((context) => pipeline.identifyAndMatch(context)));
  const checks = contexts.filter(({ purpose }) => purpose === 'check');
  // They describe one request, so what one says of its caller holds for all.
  const exempt = contexts.some((context) => context.exempt);
  const blocked = checks.some((context) => context.blocked);
  for (const context of contexts) {
    if (exempt || (blocked && context.purpose === 'check')) context.matches = [];
    else claimStatedRules(context);
  }

  const refunds = merge(contexts.filter(({ purpose }) => purpose === 'charge'));
  if (refunds.statuses.length > 0) await pipeline.limiter.charge(refunds.statuses);
  const call = merge(checks);
  const verdict = await take(pipeline.limiter, call.statuses, timeoutMs);

  if (checks.some(({ onlyLooks }) => !onlyLooks))
    countOutcome(service, blocked ? 'blocked' : verdict.outcome, call);
  return contexts.map((context) => {
    const isCheck = context.purpose === 'check';
    const passes = !isCheck || (verdict.outcome === 'refused' && !context.statuses.some(refuses));
    const decision = decisionOf(context, passes ? ALLOWED : verdict);
    if (isCheck && !context.onlyLooks) pipeline.report(context, decision);
    return decision;
  });
}

/** A descriptor skips the rules whose `by` it lacks: another descriptor of the call may be meant for them. */
function claimStatedRules(context: RequestContext): void {
  context.matches = context.matches.filter((match) =>
    match.compiled.countedBy.isStated(context.identity, match),
  );
  context.statuses = claimsOf(
    context,
    context.matches,
    instancesInTurn(context.matches, context.upstreams)?.[0],
  );
}

/** Where several descriptors claim one counter, the largest claim replaces the others, so that it is charged once. */
function merge(contexts: readonly RequestContext[]): Counted {
  const byCounter = new Map<string, LimitStatus>();
  for (const status of contexts.flatMap(({ statuses }) => statuses)) {
    const other = byCounter.get(counterOf(status));
    if (!other || Math.abs(status.cost) > Math.abs(other.cost)) byCounter.set(counterOf(status), status);
  }
  for (const context of contexts) {
    context.statuses = context.statuses.map((status) => byCounter.get(counterOf(status)) ?? status);
  }
  const matches = contexts.flatMap((context) => context.matches);
  return {
    matches: [...new Map(matches.map((match) => [match.compiled, match])).values()],
    statuses: [...byCounter.values()].sort(scopeOrder),
  };
}

function counterOf({ limit: { spec }, caller }: LimitStatus): string {
  return JSON.stringify([spec.scope, spec.windowMs, spec.calendarMonth, caller]);
}

function scopeOrder({ limit: one }: LimitStatus, { limit: other }: LimitStatus): number {
  return Number(one.spec.scope > other.spec.scope) - Number(one.spec.scope < other.spec.scope);
}
