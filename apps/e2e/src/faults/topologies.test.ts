import { fleetKeys } from '@weir/contracts';
import { parseRedisUrl } from '@weir/redis';
import { startRedisCluster, startSentinel, startTlsRedis, waitFor } from '@weir/testing';
import { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lab } from '../harness';
import { runScenario } from './test/scenario';
import { pace, shuffled } from './test/pace';
import { Testbed } from './test/testbed';

const lab = new Lab();
afterEach(() => lab.close());

/** Asks over one connection: starting redis-cli again and again would hold up the traffic. */
async function untilPromoted({ port }) {
  const client = new Redis(port, '127.0.0.1').on('error', () => {});
  await waitFor('the failover', async () => (await client.role())[0] === 'master').finally(() =>
    client.disconnect(),
  );
}

test('Redis, over TLS with a password, comes back empty', async () => {
  const redis = lab.adopt(await startTlsRedis());
  const { password, tls } = parseRedisUrl(redis.url);
  const testbed = await new Testbed(lab).start(redis.url);

  async function msUntilRestored() {
    const from = performance.now();
    const client = new Redis({ host: '127.0.0.1', port: redis.port, password, tls });
    await waitFor('the copy', () => client.hget(fleetKeys.head, 'stamp')).finally(() => client.disconnect());
    return performance.now() - from;
  }

  await runScenario(testbed, async (scenario) => {
    let restored;
    await scenario.outage({
      strike: redis.kill,
      forMs: pace.faultMs,
      emptied: true,
      async mend() {
        await redis.restart();
        restored = msUntilRestored();
      },
    });
    scenario.figures['config restored'] = await restored;
  });
  for (const { process } of [testbed.plane, ...testbed.nodes]) {
    expect(process.output).toContain(`127.0.0.1:${redis.port}`);
    for (const secret of [password, encodeURIComponent(password)])
      expect(process.output).not.toContain(secret);
  }
});

test('Sentinel replaces a frozen primary', async () => {
  const group = lab.adopt(await startSentinel());
  const testbed = await new Testbed(lab).start(group.url);
  const [fallen, replica] = group.servers;
  await runScenario(testbed, async (scenario) => {
    await scenario.outage({
      strike: fallen.freeze,
      mend: () => untilPromoted(replica),
      silent: true,
    });
    // It still takes itself for the primary, and must win no node back.
    fallen.thaw();
  });
});

test('Cluster loses each of its three primaries in turn', async () => {
  const cluster = lab.adopt(await startRedisCluster({ withReplicas: true }));
  const testbed = await new Testbed(lab).start(cluster.url);
  await runScenario(testbed, async (scenario) => {
    for (const shard of shuffled([0, 1, 2])) {
      await scenario.outage({
        strike: cluster.primaries[shard].kill,
        mend: () => untilPromoted(cluster.replicas[shard]),
      });
    }
  });
});

test('Cluster moves every counter and the config to another shard', async () => {
  const { url, primaries } = lab.adopt(await startRedisCluster());
  const testbed = await new Testbed(lab).start(url);
  // Kept connections, since each start of redis-cli would hold up the traffic.
  const clients = primaries.map(({ port }) => new Redis(port, '127.0.0.1').on('error', () => {}));
  lab.adopt({ stop: () => clients.forEach((client) => client.disconnect()) });
  const ids = await Promise.all(clients.map((client) => client.cluster('MYID')));

  async function slotsInUse(client) {
    const keys = await client.keys('*');
    return new Set(await Promise.all(keys.map((key) => client.cluster('KEYSLOT', key))));
  }

  /** As `redis-cli --cluster reshard` does, but slowly and a key at a time, so that requests meet every stage. */
  async function move(slot, from, to) {
    const [source, target] = [clients[from], clients[to]];
    const step = async (client, ...words) => (await Promise.all([client.call(...words), sleep(20)]))[0];
    await step(target, 'cluster', 'setslot', slot, 'importing', ids[from]);
    await step(source, 'cluster', 'setslot', slot, 'migrating', ids[to]);
    for (let key; ([key] = await step(source, 'cluster', 'getkeysinslot', slot, 1)).length > 0;) {
      expect(await step(source, 'migrate', '127.0.0.1', primaries[to].port, key, 0, 30_000)).toMatch(
        /^(OK|NOKEY)$/,
      );
    }
    for (const client of [target, source]) {
      expect(await step(client, 'cluster', 'setslot', slot, 'node', ids[to])).toBe('OK');
    }
  }

  await runScenario(testbed, async (scenario) => {
    const slots = await Promise.all(clients.map(slotsInUse));
    const moves = slots.flatMap((inUse, from) => [...inUse].map((slot) => ({ slot, from })));
    expect(moves.length).toBeGreaterThan(1);
    for (const { slot, from } of shuffled(moves)) await move(slot, from, (from + 1) % 3);
    scenario.figures['slots moved'] = moves.length;
  });
});
