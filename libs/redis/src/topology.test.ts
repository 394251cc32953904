import { createLogger } from '@weir/runtime';
import { redisCommand, startRedis, startRedisCluster, startShardedRedis, waitFor } from '@weir/testing';
import { checkTopology, connectRedis, watchTopology } from '.';

let servers: Record<'single' | 'sharded', Awaited<ReturnType<typeof startRedis>>>;
let cluster: Awaited<ReturnType<typeof startRedisCluster>>;
let ports: Record<string, number>;

beforeAll(async () => {
  const [single, sharded, started] = await Promise.all([
    startRedis(),
    startShardedRedis(),
    startRedisCluster(),
  ]);
  servers = { single, sharded };
  cluster = started;
  ports = { single: single.port, sharded: sharded.port, cluster: cluster.primaries[0].port };
});
afterAll(() => Promise.all([servers.single.stop(), servers.sharded.stop(), cluster.stop()]));

test.each([
  ['single', 'redis'],
  ['single', 'redis+sharded'],
  ['sharded', 'redis+sharded'],
  ['cluster', 'redis+cluster'],
])('a %s server passes as %s://', async (kind, scheme) => {
  await expect(checkTopology(`${scheme}://127.0.0.1:${ports[kind]}`, 'REDIS_URL')).resolves.toBeUndefined();
});

test.each([
  ['cluster', 'redis', 'redis+cluster'],
  ['cluster', 'redis+sharded', 'redis+cluster'],
  ['sharded', 'redis', 'redis+sharded'],
  ['sharded', 'redis+cluster', 'redis+sharded'],
  ['single', 'redis+cluster', 'redis'],
])('a %s server given as %s:// is told to use %s://', async (kind, given, right) => {
  const endpoint = `127.0.0.1:${ports[kind]}`;
  await expect(checkTopology(`${given}://${endpoint}`, 'REDIS_URL')).rejects.toThrow(
    `Use ${right}://${endpoint}`,
  );
});

test('names the missing right of a cluster user, and not the password', async () => {
  const [node] = cluster.primaries;
  await redisCommand(node, 'acl', 'setuser', 'ann', 'on', '>hunter2', '~weir:*', '+@all', '-cluster');
  await expect(
    checkTopology(`redis+cluster://ann:hunter2@127.0.0.1:${node.port}`, 'REDIS_URL'),
  ).rejects.toThrow(/^REDIS_URL (?!.*hunter2).*refuses CLUSTER SLOTS/);
});

test('a server that is frozen or down passes', async () => {
  const server = await startRedis();
  server.freeze();
  await expect(checkTopology(server.url, 'REDIS_URL')).resolves.toBeUndefined();
  await server.stop();
  await expect(checkTopology(server.url, 'REDIS_URL')).resolves.toBeUndefined();
});

test('a mismatch that shows only after the start is logged as an error', async () => {
  const log = createLogger('test', { WEIR_LOG_LEVEL: 'silent' });
  const error = jest.spyOn(log, 'error');
  const url = `redis://127.0.0.1:${ports.sharded}`;
  const client = connectRedis(url, { name: 'test', log });
  watchTopology(client, url, log);
  await waitFor('the error', () => error.mock.calls.length).finally(() => client.disconnect());
  expect(error.mock.calls[0][0]).toContain('Use redis+sharded://');
});
