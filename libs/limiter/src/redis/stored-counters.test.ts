import { algorithms, claimOf, DAY, HOUR, specOf } from '../test/claims';
import { drive } from '../test/driver';
import { FIXTURE_AGE_MS, leftOfFixture } from '../test/fixture-counts';
import fixture from '../test/redis-counters-1.json';
import { readyNode } from '../test/servers';
import { counterKeys, useRedis, World } from '../test/world';

const redis = useRedis();

test('opens counters stored in format 1', async () => {
  for (const [key, value] of Object.entries(fixture)) {
    if (typeof value === 'string') await redis.client.set(key, Buffer.from(value, 'hex'));
    else await redis.client.zadd(key, value.score, Buffer.from(value.member, 'hex'));
  }
  const world = new World(redis.client);
  await world.pass(FIXTURE_AGE_MS);
  const node = world.node();
  const ask = drive(node, (result) => world.finish(result));
  expect(await leftOfFixture(node, ask)).toEqual([3, 3, 3, 3, 3, 3, 3]);
  expect(await counterKeys(redis.client)).toHaveLength(Object.keys(fixture).length);
});

test('a counter keeps its partition from release to release', async () => {
  const world = new World(redis.client);
  const node = world.node({ topology: 'cluster' });
  await world.finish(node.take([claimOf(node.limit(specOf(5, HOUR)))]));
  expect(await counterKeys(redis.client)).toEqual(['weir:c1:{kQ}shsyZW-DtHN0Ed0ShD']);
});

test.each(algorithms)('a %s expires just as it stops mattering', async (algorithm) => {
  const world = new World(redis.client);
  const node = world.node();
  const { take } = drive(node, (result) => world.finish(result));
  const { resetMs } = await take(node.limit(specOf(5, HOUR, { algorithm })));
  const [key] = await counterKeys(redis.client);
  expect([0, 1]).toContain((await redis.client.pexpiretime(key)) - world.now - resetMs);
});

test.each(['token-bucket', 'sliding-window'] as const)(
  'a %s costs Redis at most 200 bytes',
  async (algorithm) => {
    const { limiter } = await readyNode(redis.server.url);
    const limit = limiter.limit(specOf(5, DAY, { algorithm }));
    const usedBytes = async () => Number(/used_memory:(\d+)/.exec(await redis.client.info('memory'))![1]);
    const before = await usedBytes();
    const callers = Array.from({ length: 15_000 }, (_, index) => `user:${'x'.repeat(100)}${index}`);
    await Promise.all(callers.map((caller) => limiter.take([claimOf(limit, caller)])));
    await limiter.close();
    expect(await counterKeys(redis.client)).toHaveLength(callers.length);
    expect(((await usedBytes()) - before) / callers.length).toBeLessThanOrEqual(200);
  },
);
