import { algorithms, claimOf, DAY, HOUR, MINUTE, SECOND, specOf } from './test/claims';
import { drive } from './test/driver';
import { useRedis, World } from './test/world';
import type { Limiter, LimitSpec } from './types';

const redis = useRedis();

describe.each<[string, (world: World) => Limiter]>([
  ['memory', (world) => world.memoryLimiter()],
  ['one Redis', (world) => world.node({ skewMs: -10_000 })],
  ['a cluster', (world) => world.node({ topology: 'cluster' })],
])('on %s', (_, create) => {
  let world: World;
  let limiter: Limiter;
  let ask: ReturnType<typeof drive>;
  const limit = (amount: number, windowMs: number, rest?: Partial<LimitSpec>) =>
    limiter.limit(specOf(amount, windowMs, rest));

  beforeEach(() => {
    world = new World(redis.client);
    limiter = create(world);
    ask = drive(limiter, (result) => world.finish(result));
  });

  describe.each(algorithms)('a %s', (algorithm) => {
    const hourly = (amount: number, rest?: Partial<LimitSpec>) => limit(amount, HOUR, { algorithm, ...rest });

    test('counts down exactly, and passes again just when it said', async () => {
      const three = hourly(3);
      for (const remaining of [2, 1, 0])
        expect(await ask.take(three)).toMatchObject({ outcome: 'allowed', remaining });
      const { outcome, retryAfterMs, resetMs } = await ask.take(three);
      expect([outcome, resetMs]).toEqual(['refused', retryAfterMs]);
      await world.pass(retryAfterMs - 1);
      expect(await ask.passing(1, three)).toBe(0);
      await world.pass(1);
      expect(await ask.passing(1, three)).toBe(1);
    });

    test('admits exactly 5 of 1,000 in parallel', async () => {
      const five = hourly(5);
      const verdicts = await world.finish(
        Promise.all(Array.from({ length: 1000 }, () => limiter.take([claimOf(five)]))),
      );
      expect(verdicts.filter(({ outcome }) => outcome === 'allowed')).toHaveLength(5);
    });

    test('carries use over to a higher amount and to a lower one', async () => {
      expect(await ask.passing(30, hourly(5))).toBe(5);
      expect(await ask.passing(30, hourly(8))).toBe(3);
      expect(await ask.passing(3, hourly(1000), 'user:bob')).toBe(3);
      expect(await ask.passing(15, hourly(10), 'user:bob')).toBe(7);
    });

    test('refills nothing while two versions take turns', async () => {
      const [high, low] = [hourly(8), hourly(2)];
      let passed = 0;
      for (let turn = 0; turn < 20; turn++)
        passed += (await ask.passing(1, low)) + (await ask.passing(1, high));
      expect(passed).toBe(8);
    });

    test.each(algorithms)('uses up nothing when a %s refuses', async (other) => {
      const limits = [hourly(5), limit(2, HOUR, { algorithm: other, scope: 'each' })];
      expect(await ask.passing(10, limits, 'all', 'A')).toBe(2);
      expect(await ask.passing(2, limits, 'all', 'B')).toBe(2);
      expect(await ask.passing(2, limits, 'all', 'C')).toBe(1);
      expect(await ask.left(limits[1], 'C')).toBe(1);
    });

    test('takes a count that is claimed twice both times or not at all', async () => {
      const three = hourly(3);
      expect(await ask.passing(2, [three, three])).toBe(1);
      expect(await ask.left(three)).toBe(1);
    });

    test('in shadow, counts and reports but never refuses or delays', async () => {
      const [tight, loose] = [hourly(2, { shadow: true }), limit(9, DAY, { shadow: true })];
      const enforced = limit(4, HOUR, { scope: 'enforced' });
      for (const refused of [false, false, true, true]) {
        const claims = [claimOf(tight), claimOf(loose), claimOf(enforced)];
        expect(await ask.takeAll(claims)).toEqual({ outcome: 'allowed', delayMs: 0 });
        expect(claims[0].refused).toBe(refused);
      }
      expect(await ask.passing(1, [loose, enforced])).toBe(0);
      expect(await ask.left(loose)).toBe(7);
    });

    test('says that no wait helps a limit of 0 or a cost that can never fit', async () => {
      expect(await ask.take(hourly(0))).toMatchObject({
        outcome: 'refused',
        remaining: 0,
        retryAfterMs: Infinity,
      });
      expect(await ask.take(hourly(5), 'A', 6)).toMatchObject({
        outcome: 'refused',
        remaining: 5,
        retryAfterMs: Infinity,
      });
    });

    test('looks without storing anything', async () => {
      expect(await ask.take(hourly(5), 'A', 0)).toMatchObject({
        outcome: 'allowed',
        remaining: 5,
        resetMs: 0,
      });
      expect(await redis.client.dbsize()).toBe(0);
    });

    test('looks exactly at a busy count', async () => {
      const large = hourly(5000);
      expect(await ask.passing(200, large)).toBe(200);
      expect(await ask.left(large)).toBe(4800);
    });

    test('charges an id once, refunds, and resets', async () => {
      const ten = hourly(10);
      expect((await ask.charge(ten, 4, 'a')).remaining).toBe(6);
      expect((await ask.charge(ten, 4, 'a')).remaining).toBe(6);
      expect((await ask.charge(ten, 4, 'a', 'user:bob')).remaining).toBe(6);
      expect((await ask.charge(ten, -3, 'b')).remaining).toBe(9);
      expect((await ask.charge(ten, -100)).remaining).toBe(10);
      expect(await ask.passing(30, ten)).toBe(10);
      await world.finish(limiter.reset([claimOf(ten)]));
      expect(await ask.passing(30, ten)).toBe(10);
    });

    test('refuses a caller in debt for as long as it says', async () => {
      const ten = hourly(10);
      expect(await ask.charge(ten, 25)).toMatchObject({ outcome: 'allowed', remaining: 0 });
      const { retryAfterMs } = await ask.take(ten, undefined, 0, 1);
      expect(retryAfterMs).toBeGreaterThanOrEqual(HOUR);
      await world.pass(retryAfterMs - 1);
      expect((await ask.take(ten, undefined, 0, 1)).outcome).toBe('refused');
      await world.pass(1);
      expect((await ask.take(ten, undefined, 0, 1)).outcome).toBe('allowed');
    });
  });

  test('keeps apart callers that look alike', async () => {
    const one = limit(1, HOUR);
    const long = 'x'.repeat(5000);
    const callers = [
      '',
      'a',
      'A',
      'a\0',
      '{a}',
      '__proto__',
      '\ud800',
      '\ud801',
      '\ufffd',
      `${long}1`,
      `${long}2`,
      `${long}\ud800`,
      `${long}\ud801`,
    ];
    for (const caller of callers) expect([caller, await ask.passing(2, one, caller)]).toEqual([caller, 1]);
  });

  test('starts a new count for another scope, algorithm or window', async () => {
    const limits = [
      limit(1, HOUR),
      limit(1, DAY),
      limit(1, HOUR, { scope: 'x' }),
      limit(1, HOUR, { algorithm: 'leaky-bucket' }),
    ];
    for (const each of limits) expect(await ask.passing(2, each)).toBe(1);
  });

  test('after a cut, refills at the new rate from empty, and remembers the rest for a rollback', async () => {
    await ask.take(limit(1000, HOUR), 'A', 900);
    expect(await ask.take(limit(10, HOUR), 'A')).toMatchObject({
      outcome: 'refused',
      retryAfterMs: 6 * MINUTE,
    });
    await world.pass(6 * MINUTE);
    expect(await ask.passing(2, limit(10, HOUR), 'A')).toBe(1);
    expect(await ask.left(limit(1000, HOUR), 'A')).toBe(199);
  });

  test('a leaky bucket spaces requests evenly, and refuses what would wait too long', async () => {
    const leaky = limit(10, SECOND, { algorithm: 'leaky-bucket', maxWaitMs: 250 });
    for (const delayMs of [0, 100, 200])
      expect(await ask.take(leaky)).toMatchObject({ outcome: 'allowed', delayMs });
    expect(await ask.take(leaky)).toMatchObject({ outcome: 'refused', retryAfterMs: 50 });
  });

  test('a month is the calendar month, in leap years and at a century too', async () => {
    const monthly = limit(1, 31 * DAY, { algorithm: 'fixed-window', calendarMonth: true });
    for (let month = 0; month < 52; month++) {
      const lengthMs = Date.UTC(2096, month + 1) - Date.UTC(2096, month);
      expect(await ask.take(monthly)).toMatchObject({ outcome: 'allowed', resetMs: lengthMs });
      await world.pass(lengthMs - 1);
      expect(await ask.take(monthly)).toMatchObject({ outcome: 'refused', retryAfterMs: 1 });
      await world.pass(1);
    }
  });

  test('counts single units of the largest amount', async () => {
    const huge = limit(1e12, 31 * DAY);
    expect((await ask.take(huge, 'A', 7)).remaining).toBe(1e12 - 7);
  });
});
