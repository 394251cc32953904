import { messageOf } from '@weir/runtime';
import { BatchReply, encodeBatch } from '../protocol/encoding';
import type { Receipt } from '../protocol/operations';
import { StoreError, type Store } from '../protocol/store';
import { Batch } from './batch';
import { BatchWait } from './batch-wait';
import { replyTimeout, type Clock } from './clock';
import { FairOperationQueue } from './fair-queue';
import type { Failure, QueuedOperation } from './queued-operation';
import type { Receipts } from './receipts';

/** Operations in one script call. Up to twice as many go, so as not to split a request. */
export const BATCH_SIZE = 500;
/** Operations that a tenant adds to a batch before the next has its turn. */
const TURN_SIZE = 100;
/** More operations at once would keep Redis from answering in time, which would look like an outage. */
const MAX_IN_FLIGHT = 2000;
/** How long operations wait for the batch ahead of them, whose reply may bring a lease or a refusal that answers them. */
const MAX_WAIT_BEHIND_BATCH_MS = 5;
/** How long they wait for other shards' replies. Shards that are called in step get fewer and fuller batches. */
const MAX_WAIT_FOR_OTHER_SHARDS_MS = 2;
/** A call costs as much as ten operations, so while the queue keeps growing, it is given this long to reach this size. */
const LINGER = { size: 64, ms: 2 };
/** A batch that Redis found late while the worker was still waiting had a wrong deadline, and is sent again. */
const MAX_SENDS = 3;
/** A batch of this size has little to gain from waiting for more. */
const FULL_ENOUGH = 32;
/** How long a shard that has refused a call with several slots gets a call for each. */
const BY_SLOT_MS = 1000;

export interface BatchingContext {
  readonly store: Store;
  readonly clock: Clock;
  readonly timeoutMs: number;
  readonly stats: { storeCalls: number; storeFailures: number };
}

export interface SharedByQueues {
  /** One for each partition, since a receipt moves with its slot. */
  readonly receipts: readonly Receipts[];
  /** What a new queue starts from. */
  lastClockOffset: number;
  /** The operations whose replies are waited for, over all shards. */
  inFlight: number;
  /** Called when a reply or an error has left none. */
  onNoneInFlight(): void;
  onFault(partitions: readonly number[], reason: string): void;
}

/** Sends one shard's operations in batches, and ends every wait within the timeout. */
export class BatchQueue {
  private readonly queue = new FairOperationQueue();
  private readonly wait: BatchWait;
  /** The batches that have had neither a reply nor an error. */
  private readonly sent = new Set<Batch>();
  /** Those of them that are still waited for, each with what cancels its timeout. */
  private readonly awaited = new Map<Batch, () => void>();
  /** The operations in `awaited`. */
  private inFlight = 0;
  private flushScheduled = false;
  private isFilling = false;
  private bySlotUntil = -Infinity;
  private cancelDelayedFlush: (() => void) | undefined;
  /** Redis's clock less the worker's. */
  private clockOffset: number | undefined;

  constructor(
    private readonly context: BatchingContext,
    private readonly shared: SharedByQueues,
  ) {
    this.wait = new BatchWait(context.store);
  }

  get isIdle(): boolean {
    return this.queue.size + this.inFlight === 0;
  }

  /** Idle, and expecting no late reply either. */
  get isEmpty(): boolean {
    return this.queue.size + this.sent.size === 0;
  }

  /** Converts the worker's time to Redis's. */
  redisTime(now: number): number {
    return now + (this.clockOffset ?? this.shared.lastClockOffset);
  }

  submit(entry: QueuedOperation): void {
    this.queue.push(entry);
    const { size } = this.queue;
    if (size === 1 && !entry.isUrgent && this.startFilling()) return;
    if (size > 1 && !(this.isFilling && (entry.isUrgent || size >= FULL_ENOUGH))) return;
    this.isFilling = false;
    this.scheduleFlush();
  }

  /** Ends every wait. Batches that have been sent may still get their reply. */
  stopWaiting(): void {
    for (const batch of this.awaited.keys()) this.stopWaitingFor(batch);
    for (const entry of this.queue.removeAll()) entry.onFailure('not-run');
  }

  /** Ends every operation, since no further reply will be read. */
  close(): void {
    this.stopWaiting();
    for (const batch of this.sent) this.fail(batch, 'unknown');
    this.sent.clear();
  }

  /** Returns whether the batch is left to fill. */
  private startFilling(): boolean {
    const { clock } = this.context;
    const waitMs = this.flushScheduled ? 0 : this.wait.msFrom(clock.now());
    if (waitMs > 0) this.cancelDelayedFlush ??= clock.after(waitMs, this.flush);
    return (this.isFilling = waitMs > 0);
  }

  scheduleFlush(): void {
    if (this.queue.size === 0 || this.flushScheduled || this.isFilling) return;
    if (this.shared.inFlight > 0) {
      const waitMs = this.inFlight > 0 ? MAX_WAIT_BEHIND_BATCH_MS : MAX_WAIT_FOR_OTHER_SHARDS_MS;
      this.cancelDelayedFlush ??= this.context.clock.after(waitMs, this.flush);
      return;
    }
    this.flushScheduled = true;
    this.linger(0, this.context.clock.now() + LINGER.ms);
  }

  /**
   * Flushes once two turns of the event loop in a row have added nothing to the queue. One would be too few: a server
   * handles what it has read at the very end of a turn, after this has looked.
   */
  private linger(sizeBefore: number, deadline: number, wasStill = false): void {
    const { clock } = this.context;
    clock.soon(() => {
      const { size } = this.queue;
      const isStill = size <= sizeBefore;
      if ((isStill && wasStill) || size >= LINGER.size || clock.now() >= deadline) this.flush();
      else this.linger(size, deadline, isStill);
    });
  }

  private readonly flush = (): void => {
    // What `prepare` submits joins this flush.
    this.flushScheduled = true;
    this.isFilling = false;
    this.cancelDelayedFlush?.();
    this.cancelDelayedFlush = undefined;
    const now = this.context.clock.now();
    while (this.queue.size > 0 && this.inFlight < MAX_IN_FLIGHT) {
      const batch = this.nextBatch(now);
      if (batch.entries.length === 0) continue;
      this.wait.onCall(batch.partitions[0]!, batch.entries.length, now);
      if (this.mustGoBySlot(batch, now)) for (const part of batch.byPartition()) this.sendWithReceipt(part);
      else this.sendWithReceipt(batch);
    }
    this.flushScheduled = false;
    this.scheduleFlush();
  };

  private nextBatch(now: number): Batch {
    const batch = new Batch();
    const { entries } = batch;
    while (this.queue.size > 0 && entries.length < BATCH_SIZE) {
      const room = BATCH_SIZE - entries.length;
      for (const entry of this.queue.nextTurn(Math.min(room, TURN_SIZE), room + BATCH_SIZE)) {
        const operation = entry.prepare(now);
        if (operation) batch.add(entry, operation);
      }
    }
    return batch;
  }

  /** A call reads only its first partition's receipt, so one that is awaited needs a call of its own. */
  private mustGoBySlot({ partitions }: Batch, now: number): boolean {
    if (partitions.length === 1) return false;
    return (
      now < this.bySlotUntil || partitions.some((partition) => this.shared.receipts[partition]!.isAwaited)
    );
  }

  private receiptsOf({ partitions }: Batch): Receipts {
    return this.shared.receipts[partitions[0]!]!;
  }

  private sendWithReceipt(batch: Batch): void {
    this.send(batch, this.receiptsOf(batch).issue(batch));
  }

  private send(batch: Batch, receipt: Receipt | undefined, sends = 1): void {
    const { store, clock, timeoutMs, stats } = this.context;
    const sentAt = clock.now();
    const cancelTimeout = replyTimeout(clock, timeoutMs, () => {
      this.fault(batch, `it gave no answer within ${timeoutMs} ms`);
      this.stopWaitingFor(batch);
    });
    this.sent.add(batch);
    this.awaited.set(batch, cancelTimeout);
    this.inFlight += batch.entries.length;
    this.shared.inFlight += batch.entries.length;
    stats.storeCalls++;

    const { operations, partitions } = batch;
    const call = encodeBatch(operations, partitions, this.redisTime(sentAt) + timeoutMs, receipt);
    store.run(call).then(
      (reply) => this.onReply(batch, receipt, sends, new BatchReply(reply, operations, sentAt, clock.now())),
      (error: unknown) => this.onError(batch, receipt, sentAt, error),
    );
  }

  private onReply(batch: Batch, receipt: Receipt | undefined, sends: number, reply: BatchReply): void {
    if (!this.sent.delete(batch)) return;
    const wasAwaited = this.endWait(batch);
    this.learnClockOffset(reply);
    if (!reply.tooLate) {
      if (receipt) this.receiptsOf(batch).resolve(reply.lastBatchRun, reply.receivedAt);
      for (const entry of batch.entries) entry.onResult(reply.nextResult());
    } else if (wasAwaited && sends < MAX_SENDS) {
      this.send(batch, receipt && this.receiptsOf(batch).issue(batch), sends + 1);
    } else {
      if (wasAwaited) this.fault(batch, 'it keeps missing its deadlines');
      this.fail(batch, 'not-run');
    }
    this.afterCall();
  }

  private onError(batch: Batch, receipt: Receipt | undefined, sentAt: number, error: unknown): void {
    if (!this.sent.delete(batch)) return;
    const kind = error instanceof StoreError ? error.kind : 'reply-lost';
    const wasAwaited = this.endWait(batch);
    const spansSlots = batch.partitions.length > 1;
    if (spansSlots) this.bySlotUntil = this.context.clock.now() + BY_SLOT_MS;
    if (wasAwaited && spansSlots && kind !== 'reply-lost') {
      // A slot may be moving, or the server may allow no such call. If it is away, these calls find that out.
      for (const part of batch.byPartition()) this.sendWithReceipt(part);
    } else if (wasAwaited && kind === 'slot-moving' && receipt) {
      // While a slot moves, a script can have only one key, so these calls go without a receipt.
      for (const part of batch.oneByOne()) this.send(part, undefined);
    } else {
      if (wasAwaited && kind !== 'slot-moving') this.fault(batch, messageOf(error));
      if (kind === 'reply-lost' && receipt) this.receiptsOf(batch).replyLost(batch, receipt, sentAt);
      else this.fail(batch, kind === 'reply-lost' ? 'unknown' : 'not-run');
    }
    this.afterCall();
  }

  private afterCall(): void {
    if (this.shared.inFlight === 0) this.shared.onNoneInFlight();
    else this.scheduleFlush();
  }

  /** Returns whether the batch was still waited for. */
  private endWait(batch: Batch): boolean {
    const cancelTimeout = this.awaited.get(batch);
    if (!cancelTimeout) return false;
    cancelTimeout();
    this.awaited.delete(batch);
    this.inFlight -= batch.entries.length;
    this.shared.inFlight -= batch.entries.length;
    return true;
  }

  private stopWaitingFor(batch: Batch): void {
    if (this.endWait(batch)) for (const entry of batch.entries) entry.onDelay();
  }

  private fail({ entries }: Batch, failure: Failure): void {
    for (const entry of entries) entry.onFailure(failure);
  }

  private fault({ partitions }: Batch, reason: string): void {
    this.context.stats.storeFailures++;
    this.shared.onFault(partitions, reason);
  }

  /** Redis read its clock between sending and receiving. An offset that fits that span stays, so a slow reply can't skew it. */
  private learnClockOffset({ redisTime, sentAt, receivedAt }: BatchReply): void {
    const minOffset = redisTime - receivedAt;
    const offset = this.redisTime(0);
    const fits = offset >= minOffset && offset <= redisTime - sentAt;
    this.shared.lastClockOffset = this.clockOffset = fits ? offset : minOffset;
  }
}
