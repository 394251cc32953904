import { redisCommand, startRedis, waitFor } from '@weir/testing';
import { claimOf, DAY, specOf } from '../test/claims';
import { readyNode, started, startNode, startRelay } from '../test/servers';

const five = specOf(5, DAY);

async function leftInRedis(url: string, spec = five) {
  const { limiter, left } = await readyNode(url);
  return left(limiter.limit(spec));
}

test('counting goes on when the scripts are flushed', async () => {
  const server = await started(startRedis());
  const { limiter, passing } = await readyNode(server.url);
  const limit = limiter.limit(five);
  expect(await passing(1, limit)).toBe(1);
  await redisCommand(server, 'script', 'flush');
  expect(await passing(6, limit)).toBe(4);
  expect(limiter.stats().storeFailures).toBe(0);
});

test('a first request waits for the connection', async () => {
  const server = await started(startRedis());
  const { limiter, take } = startNode(server.url);
  expect((await take(limiter.limit({ ...five, onStoreFailure: 'deny' }))).outcome).toBe('allowed');
});

test('a node starts with Redis down, and charges it once it is up', async () => {
  const server = await started(startRedis());
  await server.kill();
  const { limiter, passing, left, untilAvailable } = startNode(server.url);
  const limit = limiter.limit(five);
  expect(await passing(2, limit)).toBe(2);
  await server.restart();
  await untilAvailable(true);
  expect([await left(limit), await leftInRedis(server.url)]).toEqual([3, 3]);
});

test('a Redis that is loading its data is away, and is charged once it has', async () => {
  const slowLoading = ['key-load-delay 2000', 'loading-process-events-interval-bytes 1024'];
  const server = await started(startRedis({ config: () => ['enable-debug-command local', ...slowLoading] }));
  const { limiter, passing, left, untilAvailable } = await readyNode(server.url);
  const limit = limiter.limit(five);
  await passing(1, limit);
  await redisCommand(server, 'debug', 'populate', 100_000);
  const reloaded = redisCommand(server, 'debug', 'reload');
  await waitFor('loading', async () => (await redisCommand(server, 'ping')).startsWith('LOADING'));
  expect(await passing(2, limit)).toBe(2);
  expect(limiter.stats()).toMatchObject({ storeAvailable: false, fallbackDecisions: 2 });
  await redisCommand(server, 'config', 'set', 'key-load-delay', 0);
  await reloaded;
  await untilAvailable(true);
  expect([await left(limit), await leftInRedis(server.url)]).toEqual([2, 2]);
});

test('an idle node notices that Redis has gone', async () => {
  const server = await started(startRedis());
  const { limiter, untilAvailable } = await readyNode(server.url);
  await server.kill();
  await untilAvailable(false);
  expect(limiter.take([claimOf(limiter.limit(five))])).toMatchObject({ outcome: 'allowed' });
});

test('only the first request waits for a frozen Redis, whose backlog then changes nothing', async () => {
  const server = await started(startRedis());
  const { limiter, takeAll, left, untilAvailable } = await readyNode(server.url, 500);
  const limit = limiter.limit(five);
  const strictSpec = { ...five, scope: 'strict', onStoreFailure: 'deny' as const };
  const strict = limiter.limit(strictSpec);
  server.freeze();
  const verdicts = await Promise.all([takeAll([claimOf(limit)]), takeAll([claimOf(strict)])]);
  expect(verdicts.map(({ outcome }) => outcome)).toEqual(['allowed', 'unavailable']);
  expect(limiter.take([claimOf(limit)])).toMatchObject({ outcome: 'allowed' });
  server.thaw();
  await untilAvailable(true);
  await left(limit);
  expect([await leftInRedis(server.url), await leftInRedis(server.url, strictSpec)]).toEqual([3, 5]);
});

test.each([
  ['full', ['config', 'set', 'maxmemory', '1'], ['config', 'set', 'maxmemory', '0']],
  ['demoted', ['replicaof', '127.0.0.1', 'OWN_PORT'], ['replicaof', 'no', 'one']],
])('a %s Redis is an outage that ends unaided', async (_, harm, mend) => {
  const server = await started(startRedis());
  const { limiter, passing, left, untilAvailable } = await readyNode(server.url);
  const limit = limiter.limit(five);
  await passing(1, limit);
  await redisCommand(server, ...harm.map((word) => (word === 'OWN_PORT' ? server.port : word)));
  expect(await passing(2, limit)).toBe(2);
  expect(limiter.stats()).toMatchObject({ storeAvailable: false, fallbackDecisions: 2 });
  await redisCommand(server, ...mend);
  await untilAvailable(true);
  expect([await left(limit), await leftInRedis(server.url)]).toEqual([2, 2]);
});

test.each([
  ['a request', undefined],
  ['a charge', undefined],
  ['a charge with an id', 'invoice-1'],
])('%s whose reply is lost counts once', async (what, id) => {
  const server = await started(startRedis());
  const relay = await started(startRelay(server.port));
  const { limiter, take, charge, left, untilAvailable } = await readyNode(relay.url);
  const limit = limiter.limit(five);
  await left(limit);
  relay.loseNextReply();
  expect((await (what === 'a request' ? take(limit) : charge(limit, 1, id))).outcome).toBe('allowed');
  await untilAvailable(true);
  expect(await left(limit)).toBe(4);
});

test('a busy event loop is not an outage', async () => {
  const server = await started(startRedis());
  const { limiter } = await readyNode(server.url, 500);
  const stall = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
  const verdict = limiter.take([claimOf(limiter.limit({ ...five, onStoreFailure: 'deny' }))]);
  // Before the call is sent, and again before its reply is read.
  stall();
  setImmediate(stall);
  expect((await verdict).outcome).toBe('allowed');
  expect(limiter.stats().storeFailures).toBe(0);
});

test('closing returns the leases', async () => {
  const server = await started(startRedis());
  const spec = specOf(5000, 31 * DAY);
  const { limiter, passing } = await readyNode(server.url);
  const limit = limiter.limit(spec);
  let passed = 0;
  await waitFor('a lease', async () => {
    passed += (await passing(30, limit)) + 1;
    const verdict = limiter.take([claimOf(limit)]);
    return verdict === (await verdict);
  });
  await limiter.close();
  expect(await leftInRedis(server.url, spec)).toBe(5000 - passed);
});
