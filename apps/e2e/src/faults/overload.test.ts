import { waitFor } from '@weir/testing';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { countStatuses, Lab, statusesOf } from '../harness';
import { admitted, excess, malformed } from './test/checks';
import { startBareServer } from './test/control';
import { long, nodeSettings, report } from './test/pace';
import { addedMs, latencyOf, LoadGenerator } from './test/traffic';

const lab = new Lab();
afterEach(() => lab.close());

// In the quick form the burst holds seconds of refill, so that a stalled machine loses no tokens.
const bucket = long ? { perSecond: 300, burst: 300 } : { perSecond: 100, burst: 500 };
const offeredPerSecond = long ? 1200 : 600;
const runMs = long ? 5000 : 3000;

function quotaFile(upstream, limit) {
  const config = join(lab.directory(), 'shop.json');
  const rules = [{ name: 'all', by: 'apiKey', limit }];
  writeFileSync(config, JSON.stringify({ service: 'shop', upstream: upstream.url, rules }));
  return { config };
}

/** One caller overloads a node for each URL, giving each its part of the load. */
async function overload(redisUrls, parts) {
  const file = quotaFile(await lab.upstream(), { rate: `${bucket.perSecond}/s`, burst: bucket.burst });
  const nodes = await Promise.all(
    redisUrls.map((REDIS_URL) => lab.dataPlane({ ...nodeSettings, REDIS_URL }, file)),
  );
  const bare = long ? [await startBareServer(lab)] : [];
  const load = (urls, shares) =>
    new LoadGenerator(
      urls.map((url, index) => ({ name: 'all', url, perSecond: offeredPerSecond * shares[index] })),
    );
  const proxyUrls = nodes.map(({ proxyUrl }) => proxyUrl);
  async function run(ms) {
    const generators = [load(proxyUrls, parts), load(bare, [1])];
    await sleep(ms);
    const [exchanges, control] = await Promise.all(generators.map((each) => each.stop()));
    return { exchanges, control };
  }
  // A process's first requests take ten times the work, and here three start at once. The next run has a new caller.
  if (long) await run(1500);
  return run(runMs);
}

test.each([
  ['evenly', [1 / 3, 1 / 3, 1 / 3]],
  ['97% on one', [0.97, 0.015, 0.015]],
])('Three nodes are overloaded, %s', async (_, parts) => {
  const { url } = await lab.redis();
  const { exchanges, control } = await overload([url, url, url], parts);
  const failed = exchanges.filter(({ status }) => status !== 200 && status !== 429);
  const spanMs = exchanges.at(-1).sentAt - Math.min(...exchanges.map(({ endedAt }) => endedAt));
  // Over the span in which requests were surely waiting, so a little more may rightly pass.
  const surelyDue = bucket.burst + (bucket.perSecond * spanMs) / 1000;
  const passed = admitted(exchanges).length;
  report(exchanges.map(latencyOf), control.map(latencyOf), failed.length, {
    admitted: passed,
    'surely due': surelyDue,
  });

  expect([...failed, ...malformed(exchanges)].slice(0, 5)).toEqual([]);
  expect(excess(exchanges, bucket)).toBe(0);
  expect(passed).toBeGreaterThanOrEqual(0.98 * surelyDue);
  if (long) expect(addedMs(exchanges, control, 0.99)).toBeLessThan(50);
});

test('The check of limits notices nodes that count apart', async () => {
  const servers = await Promise.all([lab.redis(), lab.redis()]);
  const { exchanges } = await overload(
    servers.map(({ url }) => url),
    [0.5, 0.5],
  );
  expect(excess(exchanges, bucket)).toBeGreaterThan(0);
});

test('A full node answers 503 without waiting for room, and recovers', async () => {
  let held = [];
  const upstream = await lab.upstream((_, response) => (held ? held.push(response) : response.end()));
  const node = await lab.dataPlane({ WEIR_MAX_IN_FLIGHT: 100 }, quotaFile(upstream, '1000/hour'));
  const statuses = [];
  const answers = Array.from({ length: 300 }, async () =>
    statuses.push(...(await statusesOf(1, node.proxyUrl))),
  );

  // One service may take nine tenths of the room.
  await waitFor('every request to be held or answered', () => held.length + statuses.length === 300);
  expect(countStatuses(statuses)).toEqual({ 503: 210 });
  expect(await node.metric('weir_proxy_shed_total')).toBe(210);
  expect(await statusesOf(1, `${node.checkUrl}/readyz`)).toEqual([200]);

  for (const response of held) response.end();
  held = undefined;
  await Promise.all(answers);
  expect(countStatuses(statuses)).toEqual({ 200: 90, 503: 210 });
  const after = await fetch(node.proxyUrl);
  expect(after.status).toBe(200);
  // Give or take the refill, the 503s used up nothing.
  expect(Number(after.headers.get('x-ratelimit-remaining'))).toBeGreaterThanOrEqual(1000 - 91);
});
