// What a matched request asks of the limiter: for each rule, the caller that it counts and the limits that apply.
import { appended, type Match, type RequestIdentity } from '@weir/policy';
import type { ConcurrentLimit } from '../config/concurrent-limit';
import type { EngineRule } from '../config/documents';
import type { LimitStatus } from '../types';
import type { RequestContext, RuleMatches } from './context';
import { costOf, needsOf } from './costs';
import { joinStricter } from './stricter-claims';

/** Told of each caller that a rule counts. `override` is its place in the rule, or -1. */
export type CountTracer = (
  match: Match<EngineRule>,
  identity: RequestIdentity,
  caller: string,
  override: number,
) => void;

/** `upstream` is the instance that would serve the request, for rules that count `by: upstream`. */
export function claimsOf(
  context: RequestContext,
  matches: RuleMatches,
  upstream: string | undefined,
  trace?: CountTracer,
): LimitStatus[] {
  let claims: LimitStatus[] = [];
  for (const match of matches) {
    const { entry, countedBy, overrides, sources } = match.compiled;
    match.upstream = upstream;
    // A request that repeats a header, a key or a field counts under each of its values.
    for (let view: RequestIdentity | undefined = context.identity; view; view = view.next(sources)) {
      const firstValue = countedBy.firstValue(view, match);
      const override = overrides.indexFor(view, firstValue, match);
      const limits = entry.limitsUnder(override);
      const ledger = entry.ledger?.standsInUnder(override) && !context.isPreflight ? entry.ledger : undefined;
      const concurrent = context.hearsEnd ? entry.concurrentLimits?.[override + 1] : undefined;
      if (limits.length === 0 && !concurrent && !ledger && !trace) continue;
      const counted = countedBy.caller(view, match, firstValue);
      const caller = counted.name;
      const repeatsFrom = hasClaimed(claims, entry, caller) ? claims.length : -1;
      trace?.(match, view, caller, override);
      const cost = costOf(entry.rule, context);
      const needs = needsOf(entry.rule, cost);
      if (ledger) claims = appended(claims, ledger.claim(caller, cost));
      for (const limit of limits) {
        // A hint has room for one counter.
        const hint = limit === limits[0] ? counted : undefined;
        claims = appended(claims, limit.claim(caller, cost, needs, context.isPreflight, hint));
      }
      if (concurrent) claims = appended(claims, slotClaim(concurrent, caller, context));
      if (repeatsFrom >= 0) joinStricter(claims, repeatsFrom);
    }
  }
  return claims;
}

function slotClaim(limit: ConcurrentLimit, caller: string, context: RequestContext): LimitStatus {
  const { holdMs, isPreflight, onlyLooks } = context;
  if (onlyLooks) return limit.claim(caller, 0, isPreflight);
  context.claimsSlots = true;
  if (holdMs > 0) context.hold ??= limit.newHold(holdMs);
  return limit.claim(caller, 1, isPreflight, context.hold);
}

/** Looks only at the end of the list, where the current rule's claims are. */
function hasClaimed(claims: readonly LimitStatus[], rule: EngineRule, caller: string): boolean {
  for (let index = claims.length - 1; index >= 0; index--) {
    const claim = claims[index];
    if (claim?.active.rule !== rule) return false;
    if (claim.caller === caller) return true;
  }
  return false;
}
