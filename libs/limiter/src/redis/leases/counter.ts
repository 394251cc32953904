import type { Claim } from '../../types';
import type { ChargeSum, ChargeTarget } from '../outage/charges';
import type { CircuitBreaker } from '../outage/circuit-breaker';
import type { FallbackState } from '../outage/settlement';
import type { MeasuredCounter, Traffic } from '../outage/traffic-meter';
import type { OperationResult, RedisLimit } from '../protocol/operations';
import { Demand, MAX_CACHED_REFUSAL_MS } from './demand';
import type { LeasedLimit } from './leased-limit';
import type { Payment } from './payment';

/** A caller is busy past this many claims at once, or a second. Until then each claim goes to Redis, and is exact. */
const BUSY_CLAIMS = 20;
/** Recent claims are counted only a little past `BUSY_CLAIMS`, so that a caller that slows down is soon quiet again. */
const MAX_RECENT_CLAIMS = 25;
/** After a pause this long, a caller is quiet at once. */
const PAUSE_MS = 250;
/** A caller's traffic is measured from this claim on, so that one that comes only once costs nothing. */
const CLAIMS_BEFORE_MEASURING = 3;

/** What a worker holds and knows of one counter in Redis. docs/leases.md shows its states. */
export class Counter implements ChargeTarget, MeasuredCounter {
  used = 0;
  knownAt = 0;
  lease: Payment<Counter> | undefined = undefined;
  /** Set while the caller is busy. */
  demand: Demand | undefined = undefined;
  fallback: FallbackState | undefined = undefined;
  chargeSum: ChargeSum | undefined = undefined;
  traffic: Traffic | undefined = undefined;
  isEvicted = false;
  /** Earlier payments that hold refunds, which have yet to be sent. */
  private refunded: Set<Payment> | undefined = undefined;
  /** Drains by `BUSY_CLAIMS` a second. */
  private recentClaims = 0;
  private touchedAt = 0;
  private unmeasuredClaims = 0;

  constructor(
    public limit: LeasedLimit<Counter>,
    readonly callerKey: string,
    readonly key: string,
    readonly breaker: CircuitBreaker,
    /** In the `CounterTable`. After an eviction, another counter has it. */
    readonly place: number,
  ) {}

  /** A lease or refusal under the old limit no longer applies. What was used carries over, as it does in Redis. */
  changeLimit(limit: LeasedLimit<Counter>): void {
    this.invalidate();
    this.used = Math.min(this.used, limit.capacity + Math.max(0, this.used - this.limit.capacity));
    this.limit = limit;
  }

  /** Counts a claim, and updates whether the caller is busy. */
  touch(cost: number, now: number): void {
    this.addTraffic(cost, now);
    const gapMs = now - this.touchedAt;
    const earlier = gapMs < PAUSE_MS ? Math.max(0, this.recentClaims - (gapMs * BUSY_CLAIMS) / 1000) : 0;
    this.touchedAt = now;
    this.recentClaims = Math.min(earlier + 1, MAX_RECENT_CLAIMS);
    if (this.recentClaims > BUSY_CLAIMS) this.demand ??= new Demand(now - 1000 / BUSY_CLAIMS);
    else this.demand = undefined;
  }

  addTraffic(units: number, now: number): void {
    if (this.traffic) this.traffic.units += units;
    else if (++this.unmeasuredClaims === CLAIMS_BEFORE_MEASURING) {
      this.unmeasuredClaims = 0;
      this.breaker.context.shares.measure(this, now);
    }
  }

  /** Spends the claim's cost from the lease and returns the lease, if it covers the claim. */
  spendFromLease(claim: Claim, now: number): Payment<Counter> | undefined {
    const { lease } = this;
    if (lease?.limit !== claim.limit || claim.cost === 0) return undefined;
    if (now >= lease.expiresAt || lease.unspent < claim.needs || lease.unspent < claim.cost) return undefined;
    lease.unspent -= claim.cost;
    return lease;
  }

  /** Refuses the claim if Redis has just refused one like it, and neither a lease nor a refund could cover it. */
  refuseFromCache(claim: Claim, now: number, configEpoch: number): boolean {
    const { demand, lease } = this;
    if (!demand || now >= demand.refusedUntil || demand.configEpoch !== configEpoch) return false;
    if (claim.needs !== demand.refusedNeeds || claim.limit !== this.limit) return false;
    if (this.refunded || (lease && lease.unspent >= claim.needs)) return false;
    claim.refused = true;
    claim.retryAfterMs = Math.max(claim.resetMs, Math.ceil(demand.retryAt - now));
    return true;
  }

  /** Fills in a claim from what was last known. Units in other workers' leases count as used. */
  report(claim: Claim, now: number): void {
    const { limit, demand } = this;
    const room = limit.capacity - this.used + (this.lease?.unspent ?? 0);
    claim.refused = false;
    claim.retryAfterMs = 0;
    claim.remaining = limit.remaining(room);
    claim.resetMs = room >= limit.capacity ? 0 : Math.max(1, Math.ceil((demand?.resetAt ?? 0) - now));
  }

  learn(limit: RedisLimit, { room, resetMs, receivedAt }: OperationResult): void {
    this.used = limit.capacity - room;
    this.knownAt = receivedAt;
    // While the breaker is open, a request that the fallback admitted may still be about to add to the settlement.
    if (this.fallback && !this.fallback.settlement && this.breaker.state === 'closed')
      this.fallback = undefined;
    if (!this.demand) return;
    this.demand.resetAt = receivedAt + resetMs;
    if (room >= limit.roomFor(this.demand.refusedNeeds)) this.demand.refusedUntil = 0;
  }

  cacheRefusal(
    needs: number,
    waitMs: number,
    { sentAt, receivedAt }: OperationResult,
    configEpoch: number,
  ): void {
    const { demand } = this;
    if (!demand || this.limit.spec.exact) return;
    demand.refusedNeeds = needs;
    // `waitMs` was rounded up, and a unit that is due must not be missed.
    const cacheMs = Math.max(waitMs - 1, this.limit.backoffMs(demand.pace));
    demand.refusedUntil = sentAt + Math.min(MAX_CACHED_REFUSAL_MS, cacheMs);
    demand.retryAt = Math.max(receivedAt + waitMs, demand.refusedUntil);
    demand.configEpoch = configEpoch;
    demand.emptyAt = receivedAt;
  }

  /** Notes that an earlier payment holds refunds, for `sendRefunds`. */
  holdRefunds(payment: Payment): void {
    (this.refunded ??= new Set()).add(payment);
  }

  sendRefunds(): void {
    const { refunded, demand } = this;
    if (!refunded) return;
    this.refunded = undefined;
    for (const payment of refunded) this.giveBack(payment);
    if (!demand) return;
    demand.refusedUntil = 0;
    demand.refundsQueued++;
  }

  /** Sends back what is left of the lease, and any refunds. */
  release(): void {
    const { lease } = this;
    this.lease = undefined;
    if (lease) this.giveBack(lease);
    this.sendRefunds();
  }

  invalidate(): void {
    this.release();
    if (this.demand) this.demand.refusedUntil = 0;
  }

  /** Starts its running sums again if they are in the backlog: see `Write.restart`. */
  restartSums(): void {
    this.fallback?.settlement?.restart();
    this.chargeSum?.restart();
  }

  private giveBack(payment: Payment): void {
    this.used = Math.max(0, this.used - payment.unspent);
    payment.giveBackUnspent();
  }
}
