import { setImmediate as nextTurn } from 'node:timers/promises';

const BUSY_MS = 5;

/** Lets long work share its process: the API, and under `weir up` the proxy, go on answering. */
export class Yielder {
  private restedAt = performance.now();

  /** A promise to wait for, once the work has run for a few milliseconds. */
  pause(): Promise<void> | undefined {
    if (performance.now() - this.restedAt < BUSY_MS) return undefined;
    return nextTurn().then(() => void (this.restedAt = performance.now()));
  }
}
