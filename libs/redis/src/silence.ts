import type { Redis } from 'ioredis';

/** A socket that owes a reply for this long is frozen or half-open. Blocking reads must block for less. */
export const SILENCE_TIMEOUT_MS = 3000;
const CHECK_INTERVAL_MS = 250;

/**
 * Drops a connection that has fallen silent. It counts its checks and not the time: ioredis's `socketTimeout`
 * fires before a process that was paused has read its replies, and so blames Redis for the pause.
 */
export function dropWhenSilent(redis: Redis): void {
  redis.on('connect', () => {
    const { stream } = redis;
    let bytesRead = 0;
    let silentChecks = 0;
    const timer = setInterval(() => {
      const silent = redis.commandQueue.length > 0 && stream.bytesRead === bytesRead;
      silentChecks = silent ? silentChecks + 1 : 0;
      bytesRead = stream.bytesRead;
      if (stream.destroyed) clearInterval(timer);
      else if (silentChecks * CHECK_INTERVAL_MS > SILENCE_TIMEOUT_MS)
        stream.destroy(new Error(`it gave no answer for ${SILENCE_TIMEOUT_MS} ms`));
    }, CHECK_INTERVAL_MS).unref();
  });
}
