import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives a truthy value without throwing. The timeout is generous, so that a slow machine doesn't fail a test. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  deadlineMs: number = 60_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = performance.now() + deadlineMs;
  let cause: unknown;
  do {
    try {
      const value = await probe();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    await sleep(20);
  } while (performance.now() < deadline);
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
