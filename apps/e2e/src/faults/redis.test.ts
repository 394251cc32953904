import { redisCommand, startRedis, waitFor } from '@weir/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lab } from '../harness';
import { runScenario } from './test/scenario';
import { pace } from './test/pace';
import { Testbed } from './test/testbed';

const lab = new Lab();
let redis, testbed;

beforeAll(async () => {
  redis = lab.adopt(await startRedis({ config: () => ['appendonly yes', 'appendfsync no'] }));
  testbed = await new Testbed(lab).start(redis.url);
});
afterAll(() => lab.close());

const delivery = () => testbed.plane.api.must('GET', '/tenants/default/services/changing/delivery');
const storeFailures = (node) => node.metric('weir_store_failures_total');

test('Redis freezes', () =>
  runScenario(testbed, (scenario) =>
    scenario.outage({ strike: redis.freeze, mend: redis.thaw, forMs: pace.longFaultMs, silent: true }),
  ));

test('Redis is killed, and restarts with its data', () =>
  runScenario(testbed, (scenario) =>
    scenario.outage({
      strike: redis.kill,
      forMs: pace.faultMs,
      async mend() {
        expect(await delivery()).toMatchObject({ delivered: false, locations: [{ reachable: false }] });
        await redis.restart();
      },
    }),
  ));

test('Redis is full', () =>
  runScenario(testbed, (scenario) =>
    scenario.outage({
      strike: () => redisCommand(redis, 'config', 'set', 'maxmemory', 1),
      mend: () => redisCommand(redis, 'config', 'set', 'maxmemory', 0),
      forMs: pace.faultMs,
    }),
  ));

test('A node is paused while Redis answers it', async () => {
  const [node] = testbed.nodes;
  const before = await storeFailures(node);
  await runScenario(testbed, async (scenario) => {
    scenario.excusesWaiting = true;
    // Holding Redis for a moment makes sure that calls are on their way.
    redis.freeze();
    await sleep(40);
    node.process.signal('SIGSTOP');
    redis.thaw();
    // Past the store timeout, and past the silence after which a connection is given up.
    await sleep(3500);
    node.process.signal('SIGCONT');
  });
  expect(await storeFailures(node)).toBe(before);
});

test('A node warns of a Redis that would evict counters', async () => {
  const evicting = lab.adopt(
    await startRedis({ config: () => ['maxmemory 64mb', 'maxmemory-policy volatile-lru'] }),
  );
  const node = await lab.dataPlane({ REDIS_URL: evicting.url }, { until: 'healthz' });
  await waitFor('the warning', () => node.process.stderr.includes('maxmemory-policy is volatile-lru'));
  await node.process.stop();
  for (const { process } of testbed.nodes) expect(process.stderr).not.toContain('maxmemory-policy');
});
