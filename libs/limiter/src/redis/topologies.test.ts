import {
  redisCommand,
  startOneNodeCluster,
  startRedisCluster,
  startSentinel,
  startTlsRedis,
  waitFor,
} from '@weir/testing';
import { Redis } from 'ioredis';
import { algorithms, claimOf, DAY, log, specOf } from '../test/claims';
import { readyNode, started } from '../test/servers';
import type { Limit, Limiter } from '../types';
import { RedisStore } from './protocol/redis-store';

const callers = Array.from({ length: 300 }, (_, index) => `user:{same}${index}`);

/** One request from every caller at once. Gives the outcomes. */
async function round(limiter: Limiter, ...limits: Limit[]) {
  const verdicts = callers.map((caller) => limiter.take(limits.map((limit) => claimOf(limit, caller))));
  return (await Promise.all(verdicts)).map(({ outcome }) => outcome);
}
const all = (outcome: string) => callers.map(() => outcome);
const strict = (amount: number, windowMs = DAY, scope = 'a') =>
  specOf(amount, windowMs, { scope, onStoreFailure: 'deny' });

test.each([
  ['one server', () => startTlsRedis()],
  ['a cluster', () => startRedisCluster({ tls: true })],
  ['Sentinel', () => startSentinel({ tls: true })],
])('counts over TLS with a password on %s', async (_, start) => {
  const { limiter, passing } = await readyNode((await started(start())).url);
  expect(await passing(5, limiter.limit(strict(3)))).toBe(3);
});

test('a cluster spreads counters over its shards in few calls, and takes several limits all or none', async () => {
  const cluster = await started(startRedisCluster());
  const { limiter, left } = await readyNode(cluster.url);
  const [one, five] = [limiter.limit(strict(1)), limiter.limit(strict(5, DAY, 'b'))];
  const callsBefore = limiter.stats().storeCalls;
  expect(await round(limiter, one, five)).toEqual(all('allowed'));
  expect(limiter.stats().storeCalls - callsBefore).toBe(3);
  for (const primary of cluster.primaries)
    expect(Number(await redisCommand(primary, 'dbsize'))).toBeGreaterThan(150);

  expect(await round(limiter, one, five)).toEqual(all('refused'));
  expect(await Promise.all(callers.map((caller) => left(five, caller)))).toEqual(callers.map(() => 4));
});

test('a cluster that refuses a script with several slots counts all the same', async () => {
  const cluster = await started(startRedisCluster());
  const { defineCommand } = Redis.prototype;
  // Without its flag, Redis itself refuses the script.
  const spy = jest.spyOn(Redis.prototype, 'defineCommand').mockImplementation(function (
    this: Redis,
    name,
    { lua },
  ) {
    defineCommand.call(this, name, { lua: lua.replace(' flags=allow-cross-slot-keys', '') });
  });
  const { limiter } = await readyNode(cluster.url).finally(() => spy.mockRestore());
  const limit = limiter.limit(strict(1));
  const callsBefore = limiter.stats().storeCalls;
  expect(await round(limiter, limit)).toEqual(all('allowed'));
  expect(await round(limiter, limit)).toEqual(all('refused'));
  expect(limiter.stats().storeCalls - callsBefore).toBeGreaterThanOrEqual(64);
  expect(limiter.stats().storeFailures).toBe(0);
});

test.each(['another', 'a new'])('counts stay exact while a slot moves to %s shard', async (which) => {
  const cluster = await started(startRedisCluster());
  const [source, other] = cluster.primaries;
  const { limiter } = await readyNode(cluster.url);
  const limits = [limiter.limit(strict(4)), limiter.limit(strict(9, 2 * DAY))];
  expect(await round(limiter, ...limits)).toEqual(all('allowed'));

  const target = which === 'another' ? other : await cluster.addShard();
  const slot = await redisCommand(source, 'cluster', 'keyslot', await redisCommand(source, 'randomkey'));
  const [sourceId, targetId] = await Promise.all(
    [source, target].map((node) => redisCommand(node, 'cluster', 'myid')),
  );
  // Or the source's gossip could win a slot back.
  await redisCommand(target, 'cluster', 'bumpepoch');
  // A reshard begins with the lowest slot, which holds no counters. That is how nodes learn of a new shard.
  for (const node of [target, ...cluster.primaries])
    await redisCommand(node, 'cluster', 'setslot', 0, 'node', targetId);
  await waitFor('the node to connect', async () =>
    (await redisCommand(target, 'client', 'list')).includes('weir-counters'),
  );
  await limiter.ready(30_000);
  await redisCommand(target, 'cluster', 'setslot', slot, 'importing', sourceId);
  await redisCommand(source, 'cluster', 'setslot', slot, 'migrating', targetId);
  for (const count of [3, 1000]) {
    const keys = (await redisCommand(source, 'cluster', 'getkeysinslot', slot, count)).split('\n');
    expect(
      await redisCommand(source, 'migrate', '127.0.0.1', target.port, '', 0, 30_000, 'keys', ...keys),
    ).toBe('OK');
    expect(await round(limiter, ...limits)).toEqual(all('allowed'));
  }
  for (const node of [target, source]) await redisCommand(node, 'cluster', 'setslot', slot, 'node', targetId);
  expect(await round(limiter, ...limits)).toEqual(all('allowed'));
  expect(await round(limiter, ...limits)).toEqual(all('refused'));
});

test('a slot that is on its way out spoils no call to its shard, whatever the algorithm', async () => {
  const cluster = await started(startRedisCluster());
  const [source, target] = cluster.primaries;
  const { limiter } = await readyNode(cluster.url);
  const limits = algorithms.map((algorithm) => limiter.limit({ ...strict(2, 31 * DAY), algorithm }));
  for (const limit of limits) await round(limiter, limit);
  const slot = await redisCommand(source, 'cluster', 'keyslot', await redisCommand(source, 'randomkey'));
  await redisCommand(
    target,
    'cluster',
    'setslot',
    slot,
    'importing',
    await redisCommand(source, 'cluster', 'myid'),
  );
  await redisCommand(
    source,
    'cluster',
    'setslot',
    slot,
    'migrating',
    await redisCommand(target, 'cluster', 'myid'),
  );
  for (const limit of limits) {
    expect(await round(limiter, limit)).toEqual(all('allowed'));
    expect(await round(limiter, limit)).toEqual(all('refused'));
  }
  expect(limiter.stats().storeFailures).toBe(0);
});

test('a slot that no shard has is an outage like any other', async () => {
  const server = await started(startOneNodeCluster(['cluster-require-full-coverage no']));
  await redisCommand(server, 'cluster', 'delslotsrange', 0, 511);
  const store = new RedisStore(server.url.replace('://', '+cluster://'), log);
  const call = { partition: 0, spansSlots: false, keys: [], bytes: Buffer.alloc(0) };
  await expect(store.run(call).finally(() => store.close())).rejects.toMatchObject({ kind: 'not-run' });
});

test('a dead shard takes only its own counters away, until its replica has them', async () => {
  const cluster = await started(startRedisCluster({ withReplicas: true }));
  const { limiter, untilAvailable } = await readyNode(cluster.url);
  const limit = limiter.limit(strict(1));
  await round(limiter, limit);
  const held = await redisCommand(cluster.primaries[0], 'dbsize');
  const keys = (await redisCommand(cluster.primaries[0], 'keys', '*')).split('\n');
  const counters = keys.filter((key) => !key.includes('ran:')).length;
  await waitFor('replication', async () => (await redisCommand(cluster.replicas[0], 'dbsize')) === held);

  await cluster.primaries[0].kill();
  const outcomes = await round(limiter, limit);
  expect(outcomes.filter((outcome) => outcome === 'unavailable')).toHaveLength(counters);
  expect(outcomes).not.toContain('allowed');
  await untilAvailable(true);
  expect(await round(limiter, limit)).toEqual(all('refused'));
});

test.each(['killed', 'demoted'])('under Sentinel, counting moves on from a %s primary', async (fate) => {
  const group = await started(startSentinel());
  const [first, second] = group.servers;
  const { limiter, passing, take } = await readyNode(group.url);
  const limit = limiter.limit(strict(3));
  expect(await passing(1, limit)).toBe(1);
  await waitFor('replication', async () => (await redisCommand(second, 'dbsize')) !== '0');

  if (fate === 'killed') await first.kill();
  else
    await waitFor(
      'a failover',
      async () => (await redisCommand(group.sentinel, 'sentinel', 'failover', 'weir')) === 'OK',
    );
  await waitFor('the node to follow', async () =>
    (await redisCommand(second, 'client', 'list')).includes('weir-counters'),
  );
  await waitFor('counting to resume', async () => (await take(limit, undefined, 0)).outcome === 'allowed');
  expect(await passing(5, limit)).toBe(2);
});
