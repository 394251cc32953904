import { redisCommand, waitFor, type RedisServer } from '@weir/testing';
import { Client } from 'pg';
import type { ControlPlane, DataPlane, Lab, Settings } from '@weir/e2e';
import { pinToContenderCore } from '../rig/machine';
import { LIMIT_HEADERS, type Contender } from '../rig/measure';
import { ensure } from '../rig/run';
import { SERVICE, type BenchmarkDocument } from '../workloads';

export interface RedisTarget {
  url: string;
  primaries: RedisServer[];
}

export interface Installation {
  store: RedisTarget;
  controlPlane: ControlPlane;
}

export interface WeirNode extends Contender {
  node: DataPlane;
}

/** Fills in, by API or by SQL, what would take minutes to enter row by row. */
export type Seed = (database: Client, controlPlane: ControlPlane) => Promise<void>;

/** A control plane that has published the document. Only nodes that follow one record usage. */
export async function install(
  lab: Lab,
  document: BenchmarkDocument,
  { seed, store }: { seed?: Seed; store?: RedisTarget } = {},
): Promise<Installation> {
  if (!store) {
    const redis = await lab.redis();
    store = { url: redis.url, primaries: [redis] };
  }
  const databaseUrl = await (await lab.postgres()).createDatabase();
  let controlPlane = await lab.controlPlane({ DATABASE_URL: databaseUrl, REDIS_URL: store.url });
  await controlPlane.api.publish(document);
  if (seed) {
    const database = new Client(databaseUrl);
    await database.connect();
    await seed(database, controlPlane).finally(() => database.end());
    // A control plane that starts on an empty Redis writes a whole new copy, the seeded rows included.
    await controlPlane.process.stop();
    for (const redis of store.primaries) await redisCommand(redis, 'flushall');
    controlPlane = await lab.controlPlane(controlPlane.settings);
  }
  return { store, controlPlane };
}

/** In production it has a machine of its own, and nodes run on without it. */
export async function stopControlPlane({ controlPlane }: Installation): Promise<void> {
  await controlPlane.process.stop();
}

/** A node with the default settings, on one core with its Redis. */
export async function startNode(
  lab: Lab,
  { store }: Installation,
  settings: Settings = {},
): Promise<WeirNode> {
  const node = await lab.dataPlane({ REDIS_URL: store.url, WEIR_STORE_TIMEOUT_MS: undefined, ...settings });
  await node.runs(`default/${SERVICE}`, 1);
  await waitFor('the node counts in Redis', () => node.metric('weir_store_available'));
  return {
    name: 'Weir',
    node,
    urls: {
      'forward auth': node.checkUrl,
      proxy: node.proxyUrl.replace('http', settings.WEIR_TLS_CERT ? 'https' : 'http'),
    },
    headers: LIMIT_HEADERS,
    pids: [pinToContenderCore(node.process.child.pid)],
    redisPids: store.primaries.map((redis) => pinToContenderCore(redis.pid())),
    async audit() {
      const metrics = await (await fetch(`${node.checkUrl}/metrics`)).text();
      const shortCut = /^weir_(store_fallback_decisions|caller_fallbacks)_total\S* [1-9].*/m.exec(metrics);
      ensure(shortCut === null, `${shortCut?.[0]}\n${node.process.output}`);
    },
  };
}

export async function startWeir(lab: Lab, document: BenchmarkDocument): Promise<WeirNode> {
  const installation = await install(lab, document);
  const weir = await startNode(lab, installation);
  await stopControlPlane(installation);
  return weir;
}
