import { messageOf } from './errors';
import type { Logger } from './logger';

/** A recurring job. Its runs never overlap, and a failure that repeats is logged only once. */
export class BackgroundTask {
  failures = 0;
  /** Why the last run failed, if it did. */
  problem: string | undefined;
  private last: Promise<void> = Promise.resolve();
  private waiting = false;
  private stopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly failureMessage: string,
    private readonly log: Logger,
    private readonly work: () => Promise<void>,
  ) {}

  /** Resolves after a run that began after the call. All calls made during one run share the next. Never rejects. */
  run(): Promise<void> {
    if (!this.waiting) this.last = this.last.then(() => this.attempt());
    this.waiting = true;
    return this.last;
  }

  /** Asks for a run at each interval, until it is stopped. */
  repeat(intervalMs: number): void {
    this.timer = setInterval(() => void this.run(), intervalMs).unref();
  }

  /** Starts no further run, and resolves once the one in progress has ended. */
  stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    return this.last;
  }

  private async attempt(): Promise<void> {
    this.waiting = false;
    if (this.stopped) return;
    try {
      await this.work();
      this.problem = undefined;
    } catch (error) {
      const problem = `${this.failureMessage}: ${messageOf(error).trim()}`;
      if (problem !== this.problem && !this.stopped) this.log.warn(problem);
      this.problem = problem;
      this.failures++;
    }
  }
}
