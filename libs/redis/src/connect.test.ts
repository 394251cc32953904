import { createLogger } from '@weir/runtime';
import {
  redisCommand,
  startOneNodeCluster,
  startRedis,
  startRedisCluster,
  startSentinel,
  startShardedRedis,
  startTlsRedis,
  waitFor,
} from '@weir/testing';
import { connectRedis, subscribeRedis, warnOfEviction, whenReady } from '.';

const log = createLogger('test', { WEIR_LOG_LEVEL: 'silent' });
const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  jest.restoreAllMocks();
});

async function started<Server extends { stop(): unknown }>(starting: Promise<Server>) {
  const server = await starting;
  cleanups.push(() => server.stop());
  return server;
}

function connect(url: string) {
  const client = connectRedis(url, { name: 'test', log });
  cleanups.push(() => client.disconnect());
  return client;
}

function subscribe(url: string) {
  const seen = { messages: [] as string[], subscriptions: 0 };
  const subscription = subscribeRedis(url, {
    name: 'test',
    log,
    channels: ['news'],
    onMessage: (_, message) => seen.messages.push(message),
    onSubscribed: () => seen.subscriptions++,
  });
  cleanups.push(() => subscription.close());
  return seen;
}

async function startClusterWithoutInfo() {
  const server = await startOneNodeCluster(['rename-command INFO ""', 'cluster-announce-ip 127.0.0.1']);
  return { ...server, url: server.url.replace('://', '+cluster://') };
}

test.each<[string, () => Promise<{ url: string; stop(): unknown }>]>([
  ['one server', startRedis],
  ['TLS with a password', startTlsRedis],
  ['a cluster', startRedisCluster],
  ['Sentinel', startSentinel],
  ['a sharded Redis behind one endpoint', startShardedRedis],
  ['a server without INFO', () => startRedis({ config: () => ['rename-command INFO ""'] })],
  ['a cluster without INFO', startClusterWithoutInfo],
])('sends commands and hears messages on %s', async (_, start) => {
  const { url } = await started(start());
  const client = connect(url);
  const seen = subscribe(url);
  expect(await whenReady(client, 30_000)).toBe(true);
  expect(await Promise.all([...'abcdef'].map((key) => client.incr(key)))).toEqual([1, 1, 1, 1, 1, 1]);
  await waitFor('the subscription', () => seen.subscriptions);
  await client.publish('news', 'hello');
  expect(await waitFor('the message', () => seen.messages[0])).toBe('hello');
});

test('refuses a certificate that it has no reason to trust', async () => {
  const { url } = await started(startTlsRedis());
  const warn = jest.spyOn(log, 'warn');
  connect(url.replace(/\?.*/, ''));
  await waitFor('a warning', () => warn.mock.calls.length);
  expect(warn.mock.calls[0][1]).toMatch(/self.signed certificate/);
});

test('queues nothing while Redis is away, and subscribes again once it is back', async () => {
  const server = await started(startRedis());
  const client = connect(server.url);
  const seen = subscribe(server.url);
  await waitFor('the subscription', () => seen.subscriptions);
  await server.kill();
  await expect(client.incr('count')).rejects.toThrow();
  await server.restart();
  await waitFor('the second subscription', () => seen.subscriptions > 1);
  await whenReady(client, 30_000);
  expect(await client.get('count')).toBeNull();
  expect(await redisCommand(server, 'publish', 'news', 'again')).toBe('1');
});

test.each([
  ['volatile-lru', '100mb', 1],
  ['volatile-lru', '0', 0],
  ['noeviction', '100mb', 0],
])('with %s and maxmemory %s warns %i times', async (policy, size, warnings) => {
  const server = await started(
    startRedis({ config: () => [`maxmemory-policy ${policy}`, `maxmemory ${size}`] }),
  );
  const warn = jest.spyOn(log, 'warn');
  const client = connect(server.url);
  warnOfEviction(client, log);
  await whenReady(client, 30_000);
  await client.ping();
  await client.ping();
  expect(warn).toHaveBeenCalledTimes(warnings);
});
