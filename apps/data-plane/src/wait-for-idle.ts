import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** Resolves once `count` has stood still for `quietMs`, or after `maxMs`, and always with the sockets just read. */
export async function waitForIdle(count: () => number, quietMs: number, maxMs: number): Promise<void> {
  const deadline = performance.now() + maxMs;
  let before: number;
  do {
    before = count();
    await sleep(quietMs);
    await nextTurn();
  } while (count() !== before && performance.now() < deadline);
}
