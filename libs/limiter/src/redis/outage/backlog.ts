import type { FairShare } from '../../common/fair-share';
import type { QueuedOperation } from '../batching/queued-operation';

/** The writes of one partition that wait for Redis to come back, oldest first. */
export class Backlog {
  /** Each with whether it takes up some of `room`. */
  private readonly writes = new Map<QueuedOperation, boolean>();

  /** `room` is shared by all partitions. */
  constructor(private readonly room: FairShare) {}

  get size(): number {
    return this.writes.size;
  }

  /** Returns false if the tenant has no room. A counter's running sum needs none: the counter table bounds those. */
  add(write: QueuedOperation, isRunningSum: boolean): boolean {
    if (!isRunningSum) {
      if (!this.room.hasRoom(write.tenant, 1)) return false;
      this.room.add(write.tenant, 1);
    }
    this.writes.set(write, !isRunningSum);
    return true;
  }

  /** Returns whether the write was there. */
  remove(write: QueuedOperation): boolean {
    if (this.writes.get(write)) this.room.remove(write.tenant, 1);
    return this.writes.delete(write);
  }

  removeOldest(count: number): QueuedOperation[] {
    const oldest: QueuedOperation[] = [];
    for (const write of this.writes.keys()) {
      if (oldest.length >= count) break;
      this.remove(write);
      oldest.push(write);
    }
    return oldest;
  }
}
