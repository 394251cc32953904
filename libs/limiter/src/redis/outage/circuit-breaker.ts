import type { RuleOwner, RuleShare } from '../../common/rule-share';
import type { ThrottledWarning } from '../../common/throttled-warning';
import { BATCH_SIZE, type BatchQueue, type BatchingContext } from '../batching/batch-queue';
import type { BatchQueues } from '../batching/batch-queues';
import type { QueuedOperation } from '../batching/queued-operation';
import { Backlog } from './backlog';
import { Probe } from './probe';
import type { TrafficShares } from './traffic-shares';

const PROBE_INTERVAL_MS = 100;

export interface OutageContext extends BatchingContext {
  readonly backlogRoom: RuleShare;
  readonly droppedCharges: ThrottledWarning;
  readonly shares: TrafficShares;
}

/**
 * Guards one partition. While it is open no request waits for Redis, and writes go to the backlog.
 * It closes once Redis answers a probe in time and the whole backlog has been queued.
 */
export class CircuitBreaker {
  state: 'closed' | 'open' = 'closed';
  /** Whether Redis has ever answered a probe. */
  hasReachedRedis = false;
  readonly keyPrefix: string;
  private readonly backlog: Backlog;
  private isProbing = false;
  private isShutDown = false;
  private cancelProbe: (() => void) | undefined;

  constructor(
    readonly partition: number,
    readonly context: OutageContext,
    private readonly queues: BatchQueues,
    private readonly onRecovered: () => void,
  ) {
    this.keyPrefix = context.store.keyPrefixes[partition]!;
    this.backlog = new Backlog(context.backlogRoom);
  }

  /** Shared with the other partitions of its shard. */
  get queue(): BatchQueue {
    return this.queues.of(this.partition);
  }

  /** Whether waiting would get nothing more to Redis. */
  get isDrained(): boolean {
    return this.state === 'open' || (this.queue.isIdle && this.backlog.size === 0);
  }

  open(): void {
    this.state = 'open';
    this.scheduleProbe();
  }

  /** Keeps a write until Redis is back, and returns whether there was room: see `Backlog.add`. */
  postpone(write: QueuedOperation, rule: RuleOwner | undefined): boolean {
    if (this.isShutDown || !this.backlog.add(write, rule)) return false;
    this.scheduleProbe();
    return true;
  }

  /** Takes a write out of the backlog, and returns whether it was there. */
  withdraw(write: QueuedOperation): boolean {
    return this.backlog.remove(write);
  }

  /** Only one probe is out at a time, however long Redis is frozen. */
  probe(): void {
    if (this.isProbing || this.isShutDown) return;
    this.isProbing = true;
    this.queue.submit(
      new Probe(this.keyPrefix, (outcome) => {
        this.isProbing = false;
        this.hasReachedRedis ||= outcome !== 'failed';
        if (outcome === 'in-time') this.sendBacklog();
        else if (this.state === 'open' || this.backlog.size > 0) this.scheduleProbe();
      }),
    );
  }

  /** Opens for good, and fails the backlog. */
  shutDown(): void {
    this.isShutDown = true;
    this.state = 'open';
    this.cancelProbe?.();
    for (const write of this.backlog.removeOldest(Infinity)) write.onFailure('not-run');
  }

  /** One batch at a time, each with a probe whose answer sends the next. */
  private sendBacklog(): void {
    for (const write of this.backlog.removeOldest(BATCH_SIZE - 1)) this.queue.submit(write);
    if (this.backlog.size > 0) return this.probe();
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.onRecovered();
  }

  private scheduleProbe(): void {
    if (this.isShutDown) return;
    this.cancelProbe ??= this.context.clock.after(PROBE_INTERVAL_MS, () => {
      this.cancelProbe = undefined;
      this.probe();
    });
  }
}
