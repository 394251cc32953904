export interface Expiring {
  /** On the clock of `performance.now()`. Infinity: none. */
  readonly deadline: number;
  /** Its index in the one `DeadlineList` that may hold it. */
  deadlineIndex: number;
  /** Called at every tick for as long as the deadline lies in the past. */
  expire(): void;
}

const TICK_MS = 100;

/** Many timeouts on one coarse timer, so that moving a deadline is a plain assignment. */
export class DeadlineList<Item extends Expiring> {
  /** Not a Set: the tables that a busy one outgrows keep finished requests alive, and the collector busy. */
  readonly items: Item[] = [];
  private timer: NodeJS.Timeout | undefined;

  add(item: Item): void {
    item.deadlineIndex = this.items.push(item) - 1;
    // After a stall of the event loop, what has arrived meanwhile is read before anything counts as late.
    this.timer ??= setInterval(() => setImmediate(this.sweep, performance.now()), TICK_MS).unref();
  }

  delete(item: Item): boolean {
    const { items } = this;
    if (items[item.deadlineIndex] !== item) return false;
    const last = items.pop()!;
    if (last !== item) items[(last.deadlineIndex = item.deadlineIndex)] = last;
    return true;
  }

  private readonly sweep = (now: number): void => {
    for (const item of this.items.filter(({ deadline }) => deadline <= now)) {
      // One item's end may remove another, or give it more time.
      if (this.items[item.deadlineIndex] === item && item.deadline <= now) item.expire();
    }
    if (this.items.length > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  };
}
