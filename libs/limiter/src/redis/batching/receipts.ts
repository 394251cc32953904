import { randomBytes } from 'node:crypto';
import type { Receipt, RedisOperation } from '../protocol/operations';
import type { Batch } from './batch';
import type { Failure, QueuedOperation } from './queued-operation';

/** As in lua/receipt.lua. */
const RECEIPT_TTL_MS = 600_000;

const changesCounter = ({ units }: RedisOperation): boolean => units !== 0;

/**
 * Finds out whether a batch whose reply was lost has run. Batches are numbered, and Redis keeps the number of the last
 * one beside the counters, so that a failover keeps or loses both. Every reply brings that number back.
 */
export class Receipts {
  private readonly key: string;
  private lastIssued = 0;
  private readonly lostBatches: { entries: QueuedOperation[]; number: number; sentAt: number }[] = [];

  constructor(keyPrefix: string) {
    this.key = `${keyPrefix}ran:${randomBytes(9).toString('base64url')}`;
  }

  /** Whether some writes wait for the next reply that carries this receipt. */
  get isAwaited(): boolean {
    return this.lostBatches.length > 0;
  }

  issue({ operations }: Batch): Receipt {
    return { key: this.key, number: operations.some(changesCounter) ? ++this.lastIssued : 0 };
  }

  /** Lets whoever waits for the batch go on, and keeps its writes until the next reply tells what became of them. */
  replyLost({ entries, operations }: Batch, { number }: Receipt, sentAt: number): void {
    const writes = entries.filter((_, at) => changesCounter(operations[at]!));
    if (writes.length > 0) this.lostBatches.push({ entries: writes, number, sentAt });
    for (const [at, entry] of entries.entries()) {
      if (changesCounter(operations[at]!)) entry.onDelay();
      else entry.onFailure('unknown');
    }
  }

  /** Ends the kept writes, given the number in the next reply. */
  resolve(lastBatchRun: number, now: number): void {
    if (this.lostBatches.length === 0) return;
    for (const { entries, number, sentAt } of this.lostBatches.splice(0)) {
      let failure: Failure = 'ran';
      if (number > lastBatchRun) failure = now - sentAt < RECEIPT_TTL_MS ? 'not-run' : 'unknown';
      for (const entry of entries) entry.onFailure(failure);
    }
  }

  /** Ends the kept writes when no further reply will come. */
  abandon(): void {
    for (const { entries } of this.lostBatches.splice(0))
      for (const entry of entries) entry.onFailure('unknown');
  }
}
