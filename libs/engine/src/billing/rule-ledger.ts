import type { Limit, Limiter } from '@weir/limiter';
import { isBillingQuota, longestBillingQuota, type Rate, type Rule } from '@weir/policy';
import type { ActiveLimit, ActiveRule, LimitStatus, RuleLedger } from '../types';

const BOUNDLESS: Rate = { amount: 1e15, burst: 1e15, windowMs: 86_400_000, calendarMonth: false };

type Window = Pick<Rate, 'windowMs' | 'calendarMonth'>;

const isSameWindow = (one: Window, other: Window): boolean =>
  one.windowMs === other.windowMs && one.calendarMonth === other.calendarMonth;

/**
 * How a rule with a billing quota reaches the ledger. A request has a claim for each of the rule's limits, but must be
 * billed once, so the ledger goes by the claim of one window. Where an override lacks that window, as `unlimited` does,
 * the request gets a claim on this object instead. That is settled like any other, but limits nothing.
 */
export class EngineRuleLedger implements RuleLedger, ActiveLimit {
  readonly rate = BOUNDLESS;
  readonly granted = 0;
  readonly policyName = '';
  readonly limit: Limit;
  /** By the override's place plus one. */
  private readonly lacksWindow: boolean[];

  private constructor(
    readonly rule: ActiveRule,
    readonly service: string,
    private readonly window: Window,
    limiter: Limiter,
  ) {
    this.lacksWindow = limitListsOf(rule.rule).map(
      (rates) => !rates.some((rate) => isSameWindow(rate, window)),
    );
    // Only a charge reaches its counter, to find out whether the charge's `id` is a repeat.
    this.limit = limiter.limit({
      amount: BOUNDLESS.amount,
      windowMs: BOUNDLESS.windowMs,
      calendarMonth: false,
      burst: BOUNDLESS.burst,
      scope: `${service} ledger/${rule.rule.name}`,
      algorithm: 'fixed-window',
      maxWaitMs: 0,
      shadow: true,
      onStoreFailure: 'allow',
    });
  }

  /** Undefined for a rule without a billing quota. `service` is the `tenant/name` of its document. */
  static of(active: ActiveRule, service: string, limiter: Limiter): EngineRuleLedger | undefined {
    const window = longestBillingQuota(active.rule.algorithm, limitListsOf(active.rule).flat());
    return window && new EngineRuleLedger(active, service, window, limiter);
  }

  isBilled(limit: Limit): boolean {
    return limit === this.limit || (this.isQuota(limit) && isSameWindow(limit.spec, this.window));
  }

  /** Preflights count under another scope. */
  isQuota({ spec }: Limit): boolean {
    return isBillingQuota(spec.algorithm, spec) && spec.scope === `${this.service}/${this.rule.rule.name}`;
  }

  /** Given an override's place, or -1 for none. */
  standsInUnder(override: number): boolean {
    return this.lacksWindow[override + 1] ?? false;
  }

  claim(caller: string, cost: number): LimitStatus {
    return {
      limit: this.limit,
      caller,
      cost,
      needs: 0,
      refused: false,
      remaining: 0,
      resetMs: 0,
      retryAfterMs: 0,
      payment: undefined,
      active: this,
    };
  }
}

function limitListsOf({ limits, overrides }: Rule): Rate[][] {
  return [limits, ...overrides.map((override) => override.limits)];
}

export function isLedgerClaim({ active }: LimitStatus): boolean {
  return active.rule.ledger !== undefined && active instanceof EngineRuleLedger;
}

/** The claims that limit something. */
export function withoutLedgerClaims(claims: readonly LimitStatus[]): readonly LimitStatus[] {
  return claims.some(isLedgerClaim) ? claims.filter((claim) => !isLedgerClaim(claim)) : claims;
}
