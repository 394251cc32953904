import type { CounterState } from '../../algorithms/counter-state';
import type { LimitParameters } from '../../algorithms/parameters';
import type { Failure } from '../batching/queued-operation';
import type { OperationResult, RedisOperation } from '../protocol/operations';
import { SingleWrite, Write, type WriteTarget } from './write';

/** How a worker counts for one counter while Redis is away. */
export interface FallbackState {
  readonly local: CounterState;
  /** The worker's share of the limit, as last used. */
  params: LimitParameters;
  /** The settlement that further admitted units are added to. */
  settlement: Settlement | undefined;
  touchedAt: number;
  /** Less than half of the share is left. */
  isLow: boolean;
}

export interface SettlementTarget extends WriteTarget {
  /** Whether the counter table has dropped it. */
  readonly isEvicted: boolean;
}

/** Charges Redis what a worker admitted without it. It sums units until it is sent, so one serves a whole outage. */
export class Settlement extends Write<SettlementTarget> {
  owed = 0;
  private stage: 'summing' | 'sent' | 'ended' = 'summing';
  private isSentWhole = false;
  /** Set if Redis has taken all that was owed. Only then is it sure that a given request's units are among those taken. */
  private payment: { paidAt: number; mark: number } | undefined;
  private refundsWhileSent: number[] = [];

  constructor(
    counter: SettlementTarget,
    private readonly fallback: FallbackState,
  ) {
    super(counter, counter.limit);
    this.charges = 1;
  }

  /** Takes back the units of one admitted request. */
  refund(units: number): void {
    const { counter, limit, payment } = this;
    if (this.stage === 'summing') this.reduce(units);
    else if (this.stage === 'sent') this.refundsWhileSent.push(units);
    else if (!payment) this.countDropped(1);
    else
      new SingleWrite(
        counter,
        { kind: 'refund', key: counter.key, limit, units, paidAmount: limit.spec.amount, ...payment },
        { charges: 1 },
      ).start();
  }

  /** Before it is sent: lowers what is owed by up to `units`, and returns by how much. */
  reduce(units: number): number {
    const reduction = Math.min(this.owed, units);
    this.owed -= reduction;
    return reduction;
  }

  prepare(now: number): RedisOperation | undefined {
    const { counter, fallback } = this;
    if (fallback.settlement === this) fallback.settlement = undefined;
    // Units that have refilled since, or whose window has ended, are no longer owed.
    fallback.local.advance(fallback.params, counter.breaker.queue.redisTime(now));
    const units = Math.min(this.owed, fallback.params.capacity - fallback.local.room());
    if (units <= 0) return undefined;
    this.stage = 'sent';
    this.isSentWhole = units === this.owed;
    this.limit = counter.limit;
    return { kind: 'settle', key: counter.key, limit: this.limit, units };
  }

  onDelay(): void {}

  override onFailure(failure: Failure): void {
    if (failure === 'not-run') this.enter('summing');
    this.charges = this.owed > 0 ? 1 : 0;
    super.onFailure(failure);
  }

  protected onEnd(result: OperationResult | undefined): void {
    if (this.fallback.settlement === this) this.fallback.settlement = undefined;
    if (result?.spent && this.isSentWhole) this.payment = { paidAt: result.redisTime, mark: result.mark };
    this.enter('ended');
  }

  protected override resumeSumming(): boolean {
    return !this.counter.isEvicted && (this.fallback.settlement ??= this) === this;
  }

  private enter(stage: 'summing' | 'ended'): void {
    this.stage = stage;
    for (const units of this.refundsWhileSent.splice(0)) this.refund(units);
  }
}
