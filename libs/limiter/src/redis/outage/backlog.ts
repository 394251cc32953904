import type { RuleOwner, RuleShare } from '../../common/rule-share';
import type { QueuedOperation } from '../batching/queued-operation';

/** The writes of one partition that wait for Redis to come back, oldest first. */
export class Backlog {
  /** Each with the rule whose room it takes up, if any. */
  private readonly writes = new Map<QueuedOperation, RuleOwner | undefined>();

  /** `room` is shared by all partitions. */
  constructor(private readonly room: RuleShare) {}

  get size(): number {
    return this.writes.size;
  }

  /** Returns false if the rule has no room. A counter's running sum names none: the counter table bounds those. */
  add(write: QueuedOperation, rule: RuleOwner | undefined): boolean {
    if (rule) {
      if (!this.room.hasRoom(rule)) return false;
      this.room.add(rule);
    }
    this.writes.set(write, rule);
    return true;
  }

  /** Returns whether the write was there. */
  remove(write: QueuedOperation): boolean {
    const rule = this.writes.get(write);
    if (rule) this.room.remove(rule);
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
