import { redisCommand, waitFor } from '@weir/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lab } from '../harness';
import { runScenario } from './test/scenario';
import { long, pace, percentile, shuffled } from './test/pace';
import { timePublishes } from './test/publisher';
import { Testbed, workerPids } from './test/testbed';

const lab = new Lab();
let redis, testbed;

beforeAll(async () => {
  redis = await lab.redis();
  testbed = await new Testbed(lab).start(redis.url);
});
afterAll(() => lab.close());

const apiStatus = async () => (await testbed.plane.api.call('GET', '/tenants/default/services/shop')).status;

test('Nothing fails', async () => {
  let medianMs;
  await runScenario(testbed, async (scenario) => {
    medianMs = percentile(await timePublishes(testbed, long ? 41 : 3), 0.5);
    scenario.figures['publish to every worker, median'] = medianMs;
  });
  if (long) expect(medianMs).toBeLessThan(100);
});

test('A node is killed', async () => {
  await runScenario(testbed, async (scenario) => {
    const [node] = shuffled(testbed.nodes);
    await scenario.kill(() => node.process.stop('SIGKILL'));
    await sleep(pace.faultMs);
    await testbed.revive(node);
  });
  const counters = (await redisCommand(redis, 'keys', 'weir:c1:*')).split('\n');
  expect(counters.length).toBeGreaterThan(1);
  expect(await Promise.all(counters.map((key) => redisCommand(redis, 'pttl', key)))).not.toContain('-1');
});

test('A worker is killed', () =>
  runScenario(testbed, async (scenario) => {
    const node = testbed.nodes[1];
    const pids = workerPids(node);
    await scenario.kill(async () => {
      process.kill(shuffled(pids.slice(-2))[0], 'SIGKILL');
      await waitFor('its end', () => node.process.stderr.includes('A worker ended; replacing it'));
    });
    await waitFor('a replacement', () => workerPids(node).length > pids.length);
    expect(await node.metric('weir_workers')).toBe(2);
  }));

test('The control plane is killed', () =>
  runScenario(testbed, async (scenario) => {
    scenario.excusesPublishes = true;
    await testbed.plane.process.stop('SIGKILL');
    await sleep(pace.faultMs);
    testbed.plane = await lab.controlPlane(testbed.plane.settings);
  }));

test('Postgres crashes', () =>
  runScenario(testbed, async (scenario) => {
    scenario.excusesPublishes = true;
    await testbed.postgres.kill();
    expect(await apiStatus()).toBe(503);
    await sleep(pace.faultMs);
    await testbed.postgres.restart();
    await waitFor('the API to recover', async () => (await apiStatus()) === 200);
  }));

test('The nodes restart one by one', () =>
  runScenario(testbed, async () => {
    for (let round = 0; round < (long ? 3 : 1); round++) {
      for (const node of shuffled(testbed.nodes)) {
        expect(await node.process.stop('SIGTERM')).toBe(0);
        await testbed.revive(node);
      }
    }
  }));
