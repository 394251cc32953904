import { messageOf } from '@weir/runtime';
import { BatchReply, encodeBatch } from '../protocol/encoding';
import type { Receipt } from '../protocol/operations';
import { StoreError, type Store } from '../protocol/store';
import { replyTimeout, type Clock } from './clock';
import { FairOperationQueue } from './fair-queue';
import type { Batch, Failure, QueuedOperation } from './queued-operation';
import { Receipts } from './receipts';

/** Operations in one script call. Up to twice as many go, so as not to split a request. */
export const BATCH_SIZE = 500;
/** Operations that a tenant adds to a batch before the next has its turn. */
const TURN_SIZE = 100;
/** More operations at once would keep Redis from answering in time, which would look like an outage. */
const MAX_IN_FLIGHT = 2000;
/** How long operations wait for the batch ahead of them, whose reply may bring a lease or a refusal that answers them. */
const MAX_WAIT_BEHIND_BATCH_MS = 5;
/** A call costs as much as ten operations, so while the queue keeps growing, it is given this long to reach this size. */
const LINGER = { size: 64, ms: 1 };
/** A batch that Redis found late while the worker was still waiting had a wrong deadline, and is sent again. */
const MAX_SENDS = 3;

export interface BatchingContext {
  readonly store: Store;
  readonly clock: Clock;
  readonly timeoutMs: number;
  readonly stats: { storeCalls: number; storeFailures: number };
}

/** Sends one partition's operations in batches, and ends every wait within the timeout. */
export class BatchQueue {
  private readonly queue = new FairOperationQueue();
  private readonly receipts: Receipts;
  /** The batches that have had neither a reply nor an error. */
  private readonly sent = new Set<Batch>();
  /** Those of them that are still waited for, each with what cancels its timeout. */
  private readonly awaited = new Map<Batch, () => void>();
  /** The operations in `awaited`. */
  private inFlight = 0;
  private flushScheduled = false;
  private cancelDelayedFlush: (() => void) | undefined;
  /** Redis's clock less the worker's. */
  private clockOffset = 0;

  constructor(
    readonly partition: number,
    private readonly context: BatchingContext,
    private readonly onFault: (reason: string) => void,
  ) {
    this.receipts = new Receipts(context.store.keyPrefixes[partition]!);
  }

  get isIdle(): boolean {
    return this.queue.size + this.inFlight === 0;
  }

  /** Converts the worker's time to Redis's. */
  redisTime(now: number): number {
    return now + this.clockOffset;
  }

  submit(entry: QueuedOperation): void {
    this.queue.push(entry);
    if (this.queue.size === 1) this.scheduleFlush();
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
    this.receipts.abandon();
  }

  private scheduleFlush(): void {
    if (this.queue.size === 0 || this.flushScheduled) return;
    if (this.inFlight > 0) {
      this.cancelDelayedFlush ??= this.context.clock.after(MAX_WAIT_BEHIND_BATCH_MS, this.flush);
      return;
    }
    this.flushScheduled = true;
    this.linger(0, this.context.clock.now() + LINGER.ms);
  }

  /** Flushes after the first turn of the event loop that adds nothing to the queue. */
  private linger(sizeBefore: number, deadline: number): void {
    const { clock } = this.context;
    clock.soon(() => {
      const { size } = this.queue;
      if (size > sizeBefore && size < LINGER.size && clock.now() < deadline) this.linger(size, deadline);
      else this.flush();
    });
  }

  private readonly flush = (): void => {
    // What `prepare` submits joins this flush.
    this.flushScheduled = true;
    this.cancelDelayedFlush?.();
    this.cancelDelayedFlush = undefined;
    const now = this.context.clock.now();
    while (this.queue.size > 0 && this.inFlight < MAX_IN_FLIGHT) {
      const batch = this.nextBatch(now);
      if (batch.entries.length > 0) this.send(batch, this.receipts.issue(batch));
    }
    this.flushScheduled = false;
    this.scheduleFlush();
  };

  private nextBatch(now: number): Batch {
    const batch: Batch = { entries: [], operations: [] };
    const { entries, operations } = batch;
    while (this.queue.size > 0 && entries.length < BATCH_SIZE) {
      const room = BATCH_SIZE - entries.length;
      for (const entry of this.queue.nextTurn(Math.min(room, TURN_SIZE), room + BATCH_SIZE)) {
        const operation = entry.prepare(now);
        if (!operation) continue;
        const previous = operations.at(-1);
        if (previous?.kind === 'take' && entry.request && entry.request === entries.at(-1)!.request)
          previous.withNext = true;
        entries.push(entry);
        operations.push(operation);
      }
    }
    return batch;
  }

  private send(batch: Batch, receipt: Receipt | undefined, sends = 1): void {
    const { store, clock, timeoutMs, stats } = this.context;
    const sentAt = clock.now();
    const cancelTimeout = replyTimeout(clock, timeoutMs, () => {
      this.fault(`it gave no answer within ${timeoutMs} ms`);
      this.stopWaitingFor(batch);
    });
    this.sent.add(batch);
    this.awaited.set(batch, cancelTimeout);
    this.inFlight += batch.entries.length;
    stats.storeCalls++;

    const { keys, bytes } = encodeBatch(batch.operations, this.redisTime(sentAt) + timeoutMs, receipt);
    store.run(this.partition, keys, bytes).then(
      (reply) => this.onReply(batch, receipt, sends, new BatchReply(reply, sentAt, clock.now())),
      (error: unknown) => this.onError(batch, receipt, sentAt, error),
    );
  }

  private onReply(batch: Batch, receipt: Receipt | undefined, sends: number, reply: BatchReply): void {
    if (!this.sent.delete(batch)) return;
    const wasAwaited = this.endWait(batch);
    this.learnClockOffset(reply);
    if (!reply.tooLate) {
      if (receipt) this.receipts.resolve(reply.lastBatchRun, reply.receivedAt);
      for (const entry of batch.entries) entry.onResult(reply.nextResult());
    } else if (wasAwaited && sends < MAX_SENDS) {
      this.send(batch, receipt && this.receipts.issue(batch), sends + 1);
    } else {
      if (wasAwaited) this.fault('it keeps missing its deadlines');
      this.fail(batch, 'not-run');
    }
    this.scheduleFlush();
  }

  private onError(batch: Batch, receipt: Receipt | undefined, sentAt: number, error: unknown): void {
    if (!this.sent.delete(batch)) return;
    const kind = error instanceof StoreError ? error.kind : 'reply-lost';
    const wasAwaited = this.endWait(batch);
    if (wasAwaited && kind !== 'slot-moving') this.fault(messageOf(error));
    if (kind === 'reply-lost' && receipt) this.receipts.replyLost(batch, receipt, sentAt);
    else if (kind === 'slot-moving' && receipt && wasAwaited) this.sendOneByOne(batch);
    else this.fail(batch, kind === 'reply-lost' ? 'unknown' : 'not-run');
    this.scheduleFlush();
  }

  /** While a slot moves, a script can have only one key, so these calls go without a receipt. */
  private sendOneByOne({ entries, operations }: Batch): void {
    for (const [at, operation] of operations.entries()) {
      if (operation.kind === 'take') operation.withNext = false;
      this.send({ entries: [entries[at]!], operations: [operation] }, undefined);
    }
  }

  /** Returns whether the batch was still waited for. */
  private endWait(batch: Batch): boolean {
    const cancelTimeout = this.awaited.get(batch);
    if (!cancelTimeout) return false;
    cancelTimeout();
    this.awaited.delete(batch);
    this.inFlight -= batch.entries.length;
    return true;
  }

  private stopWaitingFor(batch: Batch): void {
    if (this.endWait(batch)) for (const entry of batch.entries) entry.onDelay();
  }

  private fail({ entries }: Batch, failure: Failure): void {
    for (const entry of entries) entry.onFailure(failure);
  }

  private fault(reason: string): void {
    this.context.stats.storeFailures++;
    this.onFault(reason);
  }

  /** Redis read its clock between sending and receiving. An offset that fits that span stays, so a slow reply can't skew it. */
  private learnClockOffset({ redisTime, sentAt, receivedAt }: BatchReply): void {
    const minOffset = redisTime - receivedAt;
    if (this.clockOffset < minOffset || this.clockOffset > redisTime - sentAt) this.clockOffset = minOffset;
  }
}
