import { setImmediate as nextTurn } from 'node:timers/promises';

const BUSY_MS = 5;

/** Yields to the event loop during long work, so that the API goes on answering. */
export class Yielder {
  private yieldedAt = performance.now();

  /** A promise to wait for, once the work has run for a few milliseconds. */
  pause(): Promise<void> | undefined {
    if (performance.now() - this.yieldedAt < BUSY_MS) return undefined;
    return nextTurn().then(() => void (this.yieldedAt = performance.now()));
  }
}
