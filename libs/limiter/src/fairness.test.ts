import { createMemoryLimiter } from './memory/memory-limiter';
import { claimOf, DAY, log, SECOND, specOf } from './test/claims';
import { drive } from './test/driver';
import { useRedis, World } from './test/world';

const redis = useRedis();
afterEach(() => jest.restoreAllMocks());

const daily = (scope: string, amount = 2) => specOf(amount, DAY, { scope, algorithm: 'fixed-window' });
const callers = (count: number) => Array.from({ length: count }, (_, index) => `user:${index}`);

describe('without Redis', () => {
  function create() {
    const clock = { ms: 0 };
    const limiter = createMemoryLimiter({ now: () => clock.ms, maxCounters: 1000, log });
    /** How many new callers of the rule pass. */
    function fill(scope: string, count: number) {
      const limit = limiter.limit(daily(scope));
      return callers(count).filter((caller) => limiter.take([claimOf(limit, caller)]).outcome === 'allowed')
        .length;
    }
    return { clock, limiter, fill };
  }

  test('a full table stops only the rule that filled it, and names it', () => {
    const warn = jest.spyOn(log, 'warn');
    const { limiter, fill } = create();
    expect(fill('a/shop/flood', 1100)).toBe(1000);
    expect([fill('a/shop/login', 100), fill('b/shop/login', 100)]).toEqual([100, 100]);
    expect(limiter.stats().tableFull).toBe(100);
    expect(warn.mock.calls).toEqual([[{ rule: 'a/shop/flood', total: 1 }, expect.stringContaining('503')]]);
  });

  test("no number of rules takes another tenant's room", () => {
    const { limiter, fill } = create();
    for (let rule = 0; rule < 100; rule++) fill(`a/shop/${rule}`, 200);
    expect(fill('b/shop/login', 150)).toBe(150);
    expect(limiter.stats().counters).toBeLessThan(2000);
  });

  test('a rule with short counts reuses its room beside one that has filled the table', () => {
    const { clock, limiter, fill } = create();
    fill('a/shop/flood', 1100);
    const limit = limiter.limit(specOf(1, SECOND, { scope: 'a/shop/browse' }));
    for (const caller of callers(5000)) {
      clock.ms += 5;
      expect(limiter.take([claimOf(limit, caller)]).outcome).toBe('allowed');
    }
  });

  test('the counts of a rule that is gone make room as they expire', () => {
    const { clock, fill } = create();
    fill('a/shop/old', 1000);
    clock.ms += DAY;
    expect(fill('a/shop/new', 1000)).toBe(1000);
  });
});

describe('with Redis', () => {
  async function create(maxCounters?: number) {
    const world = new World(redis.client);
    const limiter = world.node({ maxCounters, latencyMs: () => 1 });
    await world.finish(limiter.ready(SECOND));
    return { world, limiter, ...drive(limiter, (result) => world.finish(result)) };
  }

  test("one tenant's 5,000 rules neither turn away nor hold up another's request", async () => {
    const { world, limiter, take } = await create();
    const limits = callers(5000).map((name) => limiter.limit(daily(`a/shop/${name}`, 1000)));
    const flood = Array.from({ length: 8 }, () => limiter.take(limits.map((limit) => claimOf(limit))));
    expect(flood.at(-1)).toMatchObject({ outcome: 'overloaded' });
    const askedAt = world.now;
    expect((await take(limiter.limit(daily('b/shop/login')))).outcome).toBe('allowed');
    // One round trip.
    expect(world.now - askedAt).toBe(2);
    await world.finish(Promise.all(flood));
  });

  test("in an outage, a rule that fills the table makes the worker forget no other rule's callers", async () => {
    const warn = jest.spyOn(log, 'warn');
    const { world, limiter, passing, take } = await create(200);
    const others = ['a/shop/login', 'b/shop/login'].map((scope) => limiter.limit(daily(scope, 4)));
    const flood = limiter.limit(daily('a/shop/flood'));
    world.storeIsDown = true;
    for (const limit of others) for (const caller of callers(20)) await take(limit, caller);
    for (const caller of callers(2000)) await take(flood, caller);
    for (const limit of others)
      for (const caller of callers(20)) expect(await passing(5, limit, caller)).toBe(3);
    expect(limiter.stats()).toMatchObject({ counters: 200, evictions: 1840, tableFull: 1840 });
    expect(warn).toHaveBeenCalledWith({ rule: 'a/shop/flood', total: 1 }, expect.stringContaining('filled'));
  });

  test('while Redis answers, evictions are counted and do no harm', async () => {
    const { limiter, take } = await create(10);
    const limit = limiter.limit(daily('a/shop/flood'));
    for (const caller of callers(30)) await take(limit, caller);
    expect(limiter.stats()).toMatchObject({ evictions: 20, tableFull: 0 });
  });
});
