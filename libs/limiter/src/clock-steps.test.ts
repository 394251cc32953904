import { algorithms, HOUR, MINUTE, SECOND, specOf } from './test/claims';
import { drive } from './test/driver';
import { useRedis, World } from './test/world';
import type { LimitSpec } from './types';

const redis = useRedis();

describe.each(['memory', 'Redis'])('when the clock of %s steps', (store) => {
  function create(spec: LimitSpec) {
    const world = new World(redis.client);
    const limiter = store === 'memory' ? world.memoryLimiter() : world.node();
    return { world, limit: limiter.limit(spec), ...drive(limiter, (result) => world.finish(result)) };
  }

  describe.each(algorithms)('a %s', (algorithm) => {
    test.each([SECOND, MINUTE, 10 * MINUTE])(
      'of %i ms has its whole amount one window after an hour ahead',
      async (windowMs) => {
        const { world, limit, passing } = create(specOf(5, windowMs, { algorithm }));
        world.countingClockStepMs = HOUR;
        expect(await passing(6, limit)).toBe(5);
        world.countingClockStepMs = 0;
        await world.pass(windowMs);
        expect(await passing(6, limit)).toBe(5);
      },
    );

    test('of an hour admits again within a window, and says when', async () => {
      const { world, limit, passing, take } = create(specOf(5, HOUR, { algorithm }));
      await world.pass(20 * MINUTE);
      world.countingClockStepMs = HOUR;
      await passing(5, limit);
      world.countingClockStepMs = 0;
      const { outcome, retryAfterMs } = await take(limit);
      expect([outcome, retryAfterMs <= HOUR]).toEqual(['refused', true]);
      await world.pass(retryAfterMs);
      expect(await passing(1, limit)).toBe(1);
    });

    test.each([
      [SECOND, 20],
      [SECOND, 2020],
      [SECOND, 59_020],
      [MINUTE, 20],
      [HOUR, 20],
    ])('of %i ms gains nothing from %i ms back, over the edge of a window', async (windowMs, stepMs) => {
      const { world, limit, passing } = create(specOf(5, windowMs, { algorithm }));
      await world.pass(windowMs + 10);
      expect(await passing(5, limit)).toBe(5);
      world.countingClockStepMs = -stepMs;
      expect(await passing(1, limit)).toBe(0);
      await world.pass(100);
      expect(await passing(1, limit)).toBe(0);
      await world.pass(2 * windowMs);
      expect(await passing(1, limit)).toBe(1);
    });
  });

  test.each(['token-bucket', 'fixed-window'] as const)('a %s keeps its debt', async (algorithm) => {
    const { world, limit, charge, take } = create(specOf(5, MINUTE, { algorithm }));
    world.countingClockStepMs = HOUR;
    await charge(limit, 25);
    world.countingClockStepMs = 0;
    expect((await take(limit)).retryAfterMs).toBeGreaterThan(3 * MINUTE);
  });
});
