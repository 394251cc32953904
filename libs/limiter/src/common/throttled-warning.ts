import type { Logger } from '@weir/runtime';

const MIN_INTERVAL_MS = 10_000;

/** Counts an event that can come with every request, and logs it at most once in ten seconds. */
export class ThrottledWarning {
  total = 0;
  private loggedAt = -Infinity;
  private unlogged: { scope: string; message: string } | undefined;

  constructor(
    private readonly log: Logger | undefined,
    private readonly now: () => number,
  ) {}

  /** `scope` names the rule concerned. */
  add(count: number, scope: string, message: string): void {
    this.total += count;
    this.unlogged = { scope, message };
    if (Math.abs(this.now() - this.loggedAt) >= MIN_INTERVAL_MS) this.flush();
  }

  /** Logs the latest event, with the total, unless that has been done. */
  flush(): void {
    if (!this.unlogged) return;
    this.log?.warn({ rule: this.unlogged.scope, total: this.total }, this.unlogged.message);
    this.unlogged = undefined;
    this.loggedAt = this.now();
  }
}
