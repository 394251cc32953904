import { LEASE_MS } from './payment';

/** The longest that a refusal is repeated from memory, since other workers may give units back. */
export const MAX_CACHED_REFUSAL_MS = 100;

/** What a worker keeps only for a busy caller: its pace, which sizes leases, and its last refusal. */
export class Demand {
  /** Claims that wait to be sent. The last of them asks for the lease. */
  queuedClaims = 0;
  leaseRequested = false;
  /** When Redis next has more. */
  resetAt = 0;
  /** Claims that need this much are refused from memory until `refusedUntil`, while the config is still `configEpoch`. */
  refusedNeeds = 0;
  refusedUntil = 0;
  retryAt = 0;
  configEpoch = 0;
  /** Counts the refunds that were queued. A refusal to a claim from before the last one is out of date. */
  refundsQueued = 0;
  /** When the counter was last found empty. */
  emptyAt = 0;
  /** Units claimed since the last request for a lease. */
  units = 0;
  /** Units a millisecond, between the last two requests for a lease. */
  pace = 0;

  constructor(private since: number) {}

  /** A little more than the caller would use at its recent pace, growing fourfold at most. */
  nextLeaseSize(now: number): number {
    this.pace = this.units / Math.max(1, now - this.since);
    const size = Math.min(4 * this.units, 1.25 * LEASE_MS * this.pace);
    this.units = 0;
    this.since = now;
    return Math.floor(size);
  }
}
