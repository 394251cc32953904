import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** Resolves once `count` is unchanged for `quietMs`, or after `maxMs`. Pending socket data is read first. */
export async function waitForIdle(
  count: () => number,
  quietMs: number,
  maxMs: number,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + maxMs;
  let before: number;
  do {
    before = count();
    await sleep(quietMs, undefined, { signal });
    await nextTurn();
  } while (count() !== before && performance.now() < deadline);
}
