import { algorithms, claimOf, DAY, HOUR, MINUTE, seededRandom, specOf } from '../../test/claims';
import { drive } from '../../test/driver';
import { useRedis, World } from '../../test/world';
import type { LimitSpec } from '../../types';

const redis = useRedis();

function twoNodes(spec: LimitSpec) {
  const world = new World(redis.client);
  const nodes = [0, 1].map(() => {
    const limiter = world.node({ latencyMs: () => 0.5 });
    return { limit: limiter.limit(spec), ...drive(limiter, (result) => world.finish(result)) };
  });
  return { world, nodes };
}

describe.each(algorithms)('a %s on two nodes', (algorithm) => {
  test.each([300, 1100])('is exact again %i ms after a burst', async (pauseMs) => {
    const { world, nodes } = twoNodes(specOf(5000, 500 * HOUR, { algorithm }));
    for (const { limit, passing } of nodes) await passing(100, limit);
    await world.pass(pauseMs);
    for (let sent = 1; sent <= 8; sent++) {
      const { limit, take } = nodes[sent % 2];
      expect((await take(limit)).remaining).toBe(4800 - sent);
    }
  });

  test('gives all of a small quota to a caller that moves from one to the other', async () => {
    const { nodes } = twoNodes(specOf(100, HOUR, { algorithm }));
    const [one, other] = nodes;
    for (const first of [25, 40, 55]) {
      expect(await one.passing(first, one.limit, `user:${first}`)).toBe(first);
      expect(await other.passing(100 - first, other.limit, `user:${first}`)).toBe(100 - first);
    }
  });
});

test('a refusal from memory still gives the longest wait of all its limits', async () => {
  const world = new World(redis.client);
  const node = world.node();
  const { passing, takeAll } = drive(node, (result) => world.finish(result));
  const [shared, own] = [node.limit(specOf(30, HOUR, { scope: 'all' })), node.limit(specOf(2, DAY))];
  await passing(30, own);
  await world.pass(60);
  await passing(40, shared, 'all');
  await world.pass(60);
  const claims = [claimOf(shared, 'all'), claimOf(own)];
  expect((await takeAll(claims)).outcome).toBe('refused');
  expect(claims[1].retryAfterMs).toBeGreaterThan(11 * HOUR);
});

test.each([
  ['goes back while the bucket lacks it', 5000, 500 * HOUR, 1, 4900],
  ['costs no call once the bucket has refilled', 10_000_000, MINUTE, 0, 10_000_000],
])('what is left of a lease %s', async (_, amount, windowMs, calls, remaining) => {
  const world = new World(redis.client);
  const limiter = world.node({ latencyMs: () => 0.5 });
  const { passing, left } = drive(limiter, (result) => world.finish(result));
  const limit = limiter.limit(specOf(amount, windowMs, { algorithm: 'token-bucket' }));
  await passing(100, limit);
  const { storeCalls } = limiter.stats();
  expect(storeCalls).toBeLessThan(50);
  await world.pass(300);
  expect(limiter.stats().storeCalls - storeCalls).toBe(calls);
  expect(await left(limit)).toBe(remaining);
});

describe('leases that begin close together', () => {
  function busyNode(latencyMs = () => 0) {
    const world = new World(redis.client);
    const limiter = world.node({ latencyMs });
    const { passing } = drive(limiter, (result) => world.finish(result));
    const limit = limiter.limit(specOf(10_000_000, MINUTE));
    const take = (caller: string) => limiter.take([claimOf(limit, caller)]);
    return {
      world,
      getLease: (caller: string) => passing(60, limit, caller),
      getLeaseInOneCall: (caller: string) =>
        world.finish(Promise.all(Array.from({ length: 60 }, async () => take(caller)))),
      needsRedis: (caller: string) => take(caller) instanceof Promise,
    };
  }

  test('end together, 100 ms after the first', async () => {
    const { world, getLease, needsRedis } = busyNode();
    const callers = ['user:first', 'user:close', 'user:late'];
    for (const caller of callers) {
      await getLease(caller);
      await world.pass(30);
    }
    await world.pass(9);
    expect(callers.map(needsRedis)).toEqual([false, false, false]);
    await world.pass(1);
    expect(callers.map(needsRedis)).toEqual([true, true, false]);
  });

  test('do so only 200 at a time', async () => {
    const { world, getLeaseInOneCall, needsRedis } = busyNode();
    const callers = Array.from({ length: 201 }, (_, index) => `user:${index}`);
    for (const caller of callers) {
      await getLeaseInOneCall(caller);
      if (caller === callers[0]) await world.pass(30);
    }
    await world.pass(70);
    expect(callers.filter((caller) => !needsRedis(caller))).toEqual(['user:200']);
  });

  test('leave out one whose reply was slow', async () => {
    let latencyMs = 0;
    const { world, getLeaseInOneCall, needsRedis } = busyNode(() => latencyMs);
    await getLeaseInOneCall('user:first');
    await world.pass(30);
    latencyMs = 30;
    await getLeaseInOneCall('user:slow');
    await world.pass(20);
    expect(['user:first', 'user:slow'].map(needsRedis)).toEqual([true, false]);
  });
});

test('a hint never leads to the counter of another caller or limit, nor to one that was evicted', async () => {
  const world = new World(redis.client);
  const limiter = world.node({ maxCounters: 5 });
  const limits = ['a', 'b'].map((rule) =>
    limiter.limit(specOf(1000, 31 * DAY, { scope: `default/shop/${rule}` })),
  );
  const hints = [0, -1, 3, 1e6].map((counterPlace) => ({ counterPlace }));
  const random = seededRandom(5);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const used = new Map<string, number>();
  for (let sent = 0; sent < 400; sent++) {
    const claim = { ...claimOf(pick(limits), pick(['a', 'b', 'c', 'd'])), hint: pick(hints) };
    const counter = `${claim.limit.spec.scope} ${claim.caller}`;
    used.set(counter, (used.get(counter) ?? 0) + 1);
    await world.finish(limiter.take([claim]));
    expect(claim.remaining).toBe(1000 - used.get(counter));
    await world.pass(100);
  }
  expect(limiter.stats().counters).toBe(5);
  expect(limiter.stats().evictions).toBeGreaterThan(50);
});
