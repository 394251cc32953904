import { endOfWindow } from '../../algorithms/calendar';
import type { Clock } from '../batching/clock';
import type { OperationResult } from '../protocol/operations';
import type { Counter } from './counter';
import { LEASE_MS, type Payment } from './payment';

const SWEEP_INTERVAL_MS = 20;
/**
 * Leases that begin within `ms` of each other end together, so that one call renews many. The `size` keeps a worker
 * with thousands of busy callers from renewing them all at once.
 */
const GROUP = { ms: LEASE_MS / 2, size: 200 };

/** Starts leases, and sends back what is left of them as they expire. One timer serves them all. */
export class LeaseKeeper {
  /** The counters that hold a lease, or refunds to send. */
  private readonly holders = new Set<Counter>();
  private cancelSweep: (() => void) | undefined;
  private group = { startedAt: -Infinity, size: 0 };

  constructor(private readonly clock: Clock) {}

  /** A lease runs from when it was asked for, and never past its window's end. */
  start(payment: Payment<Counter>, { redisTime, sentAt, receivedAt, leased }: OperationResult): void {
    const { counter, limit } = payment;
    const windowLeftMs =
      limit.spec.algorithm === 'token-bucket' ? Infinity : endOfWindow(limit.spec, redisTime) - redisTime;
    payment.unspent = leased;
    payment.expiresAt = Math.min(this.joinGroup(sentAt, receivedAt) + LEASE_MS, sentAt + windowLeftMs);
    counter.release();
    counter.lease = payment;
    this.watch(counter);
  }

  /**
   * A refund goes back into its lease if that still runs. Otherwise a busy caller's refunds are summed until the next
   * sweep or the next call for the counter, and a quiet caller's go at once, since its next request may be elsewhere.
   */
  refund(payment: Payment<Counter>, units: number, paidAgoMs: number): void {
    const { counter, limit } = payment;
    if (!payment.addRefund(units, paidAgoMs, this.clock.now()) || payment === counter.lease) return;
    counter.holdRefunds(payment);
    if (counter.demand && limit.allowsLeases && !counter.isEvicted) this.watch(counter);
    else counter.sendRefunds();
  }

  releaseAll(): void {
    for (const counter of this.holders) counter.release();
    this.holders.clear();
    this.cancelSweep?.();
    this.cancelSweep = undefined;
  }

  /** Returns when the group began, but no time after `sentAt`. A slow reply starts a new one, since it has little time left. */
  private joinGroup(sentAt: number, receivedAt: number): number {
    if (receivedAt - this.group.startedAt > GROUP.ms || this.group.size === GROUP.size)
      this.group = { startedAt: sentAt, size: 0 };
    this.group.size++;
    return Math.min(this.group.startedAt, sentAt);
  }

  private watch(counter: Counter): void {
    this.holders.add(counter);
    this.cancelSweep ??= this.clock.after(SWEEP_INTERVAL_MS, this.sweep);
  }

  private readonly sweep = (): void => {
    const now = this.clock.now();
    for (const counter of this.holders) {
      counter.sendRefunds();
      if (counter.lease && counter.lease.expiresAt > now) continue;
      counter.release();
      this.holders.delete(counter);
    }
    this.cancelSweep = this.holders.size > 0 ? this.clock.after(SWEEP_INTERVAL_MS, this.sweep) : undefined;
  };
}
