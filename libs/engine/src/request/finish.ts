// Step 4: refunds or charges an allowed request, according to how it ended.
import type { EngineRule } from '../config/documents';
import type { HeaderReader, LimitStatus, RequestEnd } from '../types';
import type { RequestContext } from './context';
import { reportedCost } from './costs';
import { underLiveLimits } from './live-limits';
import type { Pipeline } from './pipeline';

interface Payment {
  readonly claims: readonly LimitStatus[];
  /** When the limiter had answered. An earlier time would take refill that never happened off a refund. */
  readonly paidAtMs: number;
}

const NONE: readonly never[] = [];

/** What one allowed request has paid, and the metered costs that it still owes. */
export class Bill {
  private payments: Payment[];
  /** The claims of rules with a `costHeader` that has not come yet. */
  private unpriced: readonly LimitStatus[];

  constructor(
    private readonly pipeline: Pipeline,
    private readonly context: RequestContext,
    payment: Payment,
  ) {
    this.payments = [payment];
    this.unpriced = payment.claims.some(hasCostHeader) ? payment.claims.filter(hasCostHeader) : NONE;
  }

  get awaitsCost(): boolean {
    return this.unpriced.length > 0;
  }

  add(payment: Payment): void {
    this.payments.push(payment);
    this.unpriced = [...this.unpriced, ...payment.claims.filter(hasCostHeader)];
  }

  /** Gives back the claims that `isRefunded`, and forgets them. */
  refund(isRefunded: (claim: LimitStatus) => boolean): void {
    const { limiter, now } = this.pipeline;
    this.payments = this.payments.map(({ claims, paidAtMs }) => {
      const refunded = claims.filter(isRefunded);
      if (refunded.length > 0) limiter.refund(refunded, Math.max(0, now() - paidAtMs));
      refunded.forEach(restoreRemaining);
      return { claims: claims.filter((claim) => !isRefunded(claim)), paidAtMs };
    });
    this.unpriced = this.unpriced.filter((claim) => !isRefunded(claim));
  }

  /** Charges each cost as soon as it is known: the stream that follows a header may run for hours. */
  chargeReported(header: HeaderReader): void {
    if (!this.awaitsCost) return;
    const costs = new Map<EngineRule, number>();
    for (const rule of new Set(this.unpriced.map(ruleOf))) {
      const cost = reportedCost(header(rule.rule.costHeader!));
      if (cost === undefined) continue;
      costs.set(rule, cost);
      rule.recentCosts.add(cost);
    }
    this.charge((rule) => costs.get(rule));
  }

  finish(end: RequestEnd, status: number | undefined): void {
    const { service, isPreflight } = this.context;
    const { notices } = this.pipeline;
    if (end === 'not-forwarded') return this.refund(() => true);
    // An upstream does no metered work for a preflight, a redirect or an error, unless it reports some.
    if (!this.awaitsCost || isPreflight || (status ?? 0) >= 300) return;
    if (end === 'abandoned') {
      this.charge((rule) => rule.recentCosts.estimate());
      notices.count(service, 'estimated-cost');
    } else if (status !== undefined) notices.count(service, 'missing-cost');
  }

  private charge(costUnder: (rule: EngineRule) => number | undefined): void {
    const charges = this.unpriced.flatMap((claim) => {
      const cost = costUnder(ruleOf(claim));
      return cost ? [{ ...claim, cost }] : [];
    });
    this.unpriced = this.unpriced.filter((claim) => costUnder(ruleOf(claim)) === undefined);
    if (charges.length === 0) return;
    const { pipeline, context } = this;
    pipeline.limiter.chargeLater(underLiveLimits(charges, context, pipeline.liveService(context.service.id)));
  }
}

/** The client is told what it has left after the refund. */
function restoreRemaining(claim: LimitStatus): void {
  claim.remaining = Math.min(
    claim.remaining + claim.cost,
    Math.max(claim.remaining, claim.active.rate.burst),
  );
}

function hasCostHeader({ active }: LimitStatus): boolean {
  return active.rule.rule.costHeader !== undefined;
}

/** Every rule in a claim was compiled by this engine. */
function ruleOf({ active }: LimitStatus): EngineRule {
  return active.rule as EngineRule;
}
