import { performance } from 'node:perf_hooks';

/** A worker's steady clock. Only its pace matters: counters go by Redis's time. */
export interface Clock {
  now(): number;
  /** Returns a function that cancels it. */
  after(delayMs: number, action: () => void): () => void;
  /** Runs the action once this turn of the event loop has read its sockets. */
  soon(action: () => void): void;
}

const startedAt = performance.timeOrigin;

export const systemClock: Clock = {
  now: () => startedAt + performance.now(),
  after(delayMs, action) {
    const timer = setTimeout(action, delayMs);
    return () => clearTimeout(timer);
  },
  soon: (action) => void setImmediate(action),
};

/** A timer that is later than this shows that the process itself was held up. */
const STALL_MS = 20;

/**
 * A timeout for a reply that doesn't blame Redis for a busy event loop: it lets the loop read what has
 * arrived, and after a stall waits a moment more. Returns a function that cancels it.
 */
export function replyTimeout(clock: Clock, timeoutMs: number, onTimeout: () => void): () => void {
  const dueAt = clock.now() + timeoutMs;
  let cancelled = false;
  const expire = (): void => clock.soon(() => cancelled || onTimeout());
  let cancel = clock.after(timeoutMs, () => {
    if (clock.now() - dueAt > STALL_MS) cancel = clock.after(STALL_MS, expire);
    else expire();
  });
  return () => {
    cancelled = true;
    cancel();
  };
}
