import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freePort } from './ports';
import { startRedis, type RedisServer } from './redis';
import { TLS_PASSWORD, tlsRedisStarter } from './redis-tls';
import { waitFor } from './wait-for';

const run = promisify(execFile);
const SLOTS = 16_384;

/** Runs one command through redis-cli, and gives what it prints. */
export async function redisCommand(server: RedisServer, ...words: (string | number)[]): Promise<string> {
  return (
    await run('redis-cli', ['-p', String(server.port), ...(server.cliOptions ?? []), ...words.map(String)])
  ).stdout.trim();
}

/** Keeps the scheme, password and options of the first server's own URL. */
function urlOf(topology: 'cluster' | 'sentinel', servers: RedisServer[], path = ''): string {
  const hosts = servers.map(({ port }) => `127.0.0.1:${port}`);
  return servers[0]!.url.replace(hosts[0]!, hosts.join(',') + path).replace('://', `+${topology}://`);
}

const stopAll = async (servers: RedisServer[]): Promise<void> =>
  void (await Promise.all(servers.map((server) => server.stop())));
const waitForAll = (
  what: string,
  servers: RedisServer[],
  words: string[],
  expected: RegExp,
): Promise<unknown> =>
  waitFor(what, async () => {
    const answers = await Promise.all(servers.map((server) => redisCommand(server, ...words)));
    return answers.every((answer) => expected.test(answer));
  });
const waitForReplication = (replicas: RedisServer[]): Promise<unknown> =>
  waitForAll('the replicas have synced', replicas, ['info', 'replication'], /master_link_status:up/);

/** A cluster whose one node has every slot. Its `url` is a plain `redis://`. */
export async function startOneNodeCluster(config: string[] = []): Promise<RedisServer> {
  const busPort = await freePort();
  const server = await startRedis({
    config: () => ['cluster-enabled yes', `cluster-port ${busPort}`, ...config],
  });
  await redisCommand(server, 'cluster', 'addslotsrange', 0, SLOTS - 1);
  await waitForAll('the cluster is up', [server], ['cluster', 'info'], /cluster_state:ok/);
  return server;
}

/** Like a hosted cluster behind one endpoint: it refuses `CLUSTER`, and any command whose keys are in two slots. */
export async function startShardedRedis(): Promise<RedisServer> {
  const server = await startOneNodeCluster();
  await redisCommand(server, 'acl', 'setuser', 'default', '-cluster');
  return { ...server, url: server.url.replace('://', '+sharded://') };
}

export interface RedisCluster {
  url: string;
  /** As started: each has an equal range of slots, in order. */
  primaries: RedisServer[];
  /** Each replicates the primary at the same index. */
  replicas: RedisServer[];
  /** Joins a primary that has no slots yet. */
  addShard(): Promise<RedisServer>;
  stop(): Promise<void>;
}

/** Three shards. With replicas, a dead primary is replaced in about three seconds. */
export async function startRedisCluster({ withReplicas = false, tls = false } = {}): Promise<RedisCluster> {
  const start = tls ? await tlsRedisStarter() : startRedis;
  const shards = 3;
  const busPorts = await Promise.all(Array.from({ length: withReplicas ? 2 * shards : shards }, freePort));
  const startMember = (busPort: number): Promise<RedisServer> =>
    start({
      config: () => [
        'cluster-enabled yes',
        `cluster-port ${busPort}`,
        'cluster-node-timeout 1500',
        'cluster-require-full-coverage no',
        'repl-diskless-sync-delay 0',
        'repl-ping-replica-period 1',
      ],
    });
  const servers = await Promise.all(busPorts.map(startMember));
  const primaries = servers.slice(0, shards);
  const replicas = servers.slice(shards);

  for (const [index, server] of servers.entries()) {
    await redisCommand(server, 'cluster', 'set-config-epoch', index + 1);
    const firstSlot = (shard: number): number => Math.floor((shard * SLOTS) / shards);
    if (index < shards) {
      await redisCommand(server, 'cluster', 'addslotsrange', firstSlot(index), firstSlot(index + 1) - 1);
    }
    for (const [other, { port }] of servers.slice(0, index).entries()) {
      await redisCommand(server, 'cluster', 'meet', '127.0.0.1', port, busPorts[other]!);
    }
  }
  for (const [index, replica] of replicas.entries()) {
    const id = await redisCommand(primaries[index]!, 'cluster', 'myid');
    await waitFor(
      'a replica is taken on',
      async () => (await redisCommand(replica, 'cluster', 'replicate', id)) === 'OK',
    );
  }
  await waitForAll('the cluster is up', servers, ['cluster', 'info'], /cluster_state:ok[^]*slots_ok:16384/);
  await waitForReplication(replicas);
  await waitForAll(
    'all know the replicas',
    servers,
    ['cluster', 'nodes'],
    RegExp(`(slave[^]*){${replicas.length}}`),
  );
  return {
    url: urlOf('cluster', primaries),
    primaries,
    replicas,
    async addShard() {
      const shard = await startMember(await freePort());
      servers.push(shard);
      await redisCommand(shard, 'cluster', 'meet', '127.0.0.1', primaries[0]!.port, busPorts[0]!);
      const joined = RegExp(`cluster_state:ok[^]*known_nodes:${servers.length}`);
      await waitForAll('the shard has joined', servers, ['cluster', 'info'], joined);
      return shard;
    },
    stop: () => stopAll(servers),
  };
}

export interface RedisSentinel {
  url: string;
  /** The primary as started, then its replica. */
  servers: [RedisServer, RedisServer];
  sentinel: RedisServer;
  /** The server that the sentinel names now. */
  primary(): Promise<RedisServer>;
  stop(): Promise<void>;
}

/** A primary, a replica, and one sentinel that fails over a second or two after the primary falls silent. */
export async function startSentinel({ tls = false } = {}): Promise<RedisSentinel> {
  const start = tls ? await tlsRedisStarter() : startRedis;
  const first = await start({ config: () => ['repl-diskless-sync-delay 0'] });
  const second = await start({
    config: () => ['repl-diskless-sync-delay 0', `replicaof 127.0.0.1 ${first.port}`],
  });
  await waitForReplication([second]);
  const sentinel = await start({
    sentinel: true,
    config: () => [
      `sentinel monitor weir 127.0.0.1 ${first.port} 1`,
      'sentinel down-after-milliseconds weir 1000',
      'sentinel failover-timeout weir 3000',
      ...(tls ? [`sentinel auth-pass weir "${TLS_PASSWORD}"`] : []),
    ],
  });
  await waitForAll(
    'the sentinel knows the replica',
    [sentinel],
    ['sentinel', 'replicas', 'weir'],
    /status\nok/,
  );
  return {
    url: urlOf('sentinel', [sentinel], '/weir'),
    servers: [first, second],
    sentinel,
    async primary() {
      const address = await redisCommand(sentinel, 'sentinel', 'get-master-addr-by-name', 'weir');
      return address.endsWith(String(first.port)) ? first : second;
    },
    stop: () => stopAll([sentinel, first, second]),
  };
}
