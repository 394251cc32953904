import { formatRefusalId, refusalSchema, reportStreams } from '@weir/contracts';
import { startPostgres, startRedis, waitFor } from '@weir/testing';
import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { startTestControlPlane } from '../../../test/control-plane';
import { quota, servicePath } from '../../../test/fixtures';
import { DAY_MS, MINUTE_MS } from '../periods';
import { MAX_REFUSALS_PER_TENANT } from './refusal-store';

let postgres, server, redis, environment, plane;
beforeAll(async () => {
  [postgres, server] = await Promise.all([startPostgres(), startRedis()]);
  redis = new Redis(server.url).on('error', () => {});
  environment = { DATABASE_URL: await postgres.createDatabase(), REDIS_URL: server.url };
  plane = await startTestControlPlane(environment);
  await plane.publish(quota('shop'));
});
afterAll(async () => {
  await plane.close();
  redis.disconnect();
  await Promise.all([postgres.stop(), server.stop()]);
});

async function deliver(kind, content) {
  const report = { format: 1, source: randomUUID(), sequence: 1, atMs: Date.now(), ...content };
  await redis.xadd(reportStreams[kind], '*', 'total', 0, 'report', JSON.stringify(report));
  await waitFor('the collection', async () => (await redis.xlen(reportStreams[kind])) === 0);
}

const refusal = (tenant, atMs, sender = 'a'.repeat(12)) => ({
  id: formatRefusalId(sender, atMs, 'beef'),
  atMs,
  service: `${tenant}/shop`,
  version: 1,
  outcome: 'refused',
  limits: [{ owner: 'shop', rule: 'everything', caller: 'user:a"b', terms: '5 a minute' }],
  identities: ['user:a"b', 'ip:192.0.2.1'],
  count: 1,
});

test('refusals are listed in pages for a day, and an id whose record is gone leads to the nearest', async () => {
  const now = Date.now();
  const times = [now, now, now - MINUTE_MS, now - 9 * MINUTE_MS];
  await deliver('refusals', {
    refusals: [...times, now - DAY_MS - 1].map((atMs) => refusal('default', atMs)),
  });
  const list = async (query) =>
    (await plane.admin.get(`/tenants/default/refusals?caller=user:a"b&limit=${query}`)).body;
  const first = await list(1);
  const items = [...first.items, ...(await list(`9&cursor=${first.nextCursor}`)).items];
  expect(items.map((item) => Date.parse(refusalSchema.parse(item).at))).toEqual(times);

  const read = (atMs, sender?) =>
    plane.admin.get(`/tenants/default/refusals/${refusal('default', atMs, sender).id}`);
  expect((await read(now - 7 * MINUTE_MS)).body.id).toBe(items[3].id);
  expect((await read(now, 'b'.repeat(12))).status).toBe(404);
});

test("a flood is thinned to the tenant's bound, and takes no quiet caller's older refusals with it", async () => {
  const floods = {
    'one-key': ["'flooder'", "'ip:10.0.0.' || n"],
    'many-keys': ["'flooder' || n", "'ip:10.0.0.1'"],
    'one-gateway': ["'flooder'", "'ip:192.0.2.1'"],
  };
  const old = Date.now() - 600 * MINUTE_MS;
  for (const [tenant, [sender, address]] of Object.entries(floods)) {
    await deliver('refusals', {
      refusals: [old, old + 1, old + 2, old - DAY_MS].map((atMs) => refusal(tenant, atMs)),
    });
    await plane.sql(`
      INSERT INTO "Refusal" (tenant, at, "refusalId", sender, address, service, version, location, outcome, limits, count)
      SELECT '${tenant}', now(), '', ${sender}, ${address}, 'shop', 1, 'default', 'refused', '[]', 1
      FROM generate_series(1, ${MAX_REFUSALS_PER_TENANT + 50}) AS n`);
  }
  // Another control plane's start sweeps at once, and its close waits for that.
  await (await startTestControlPlane(environment)).close();
  expect(
    await plane.sql(`
      SELECT count(*)::int AS kept, count(*) FILTER (WHERE sender LIKE 'a%')::int AS quiet
      FROM "Refusal" WHERE tenant <> 'default' GROUP BY tenant`),
  ).toEqual(Array(3).fill({ kept: MAX_REFUSALS_PER_TENANT, quiet: 3 }));
});

test('a shared quota lists the refusals that its rules made in other services', async () => {
  await plane.admin.post('/tenants', { name: 'sharing' });
  const own = refusal('sharing', Date.now());
  await deliver('refusals', {
    refusals: [own, { ...own, limits: [{ ...own.limits[0], owner: 'fair-use' }] }],
  });
  const owners = async (service) =>
    (await plane.admin.get(`/tenants/sharing/refusals?service=${service}`)).body.items
      .map(({ limits }) => limits[0].owner)
      .sort();
  expect(await owners('fair-use')).toEqual(['fair-use']);
  expect(await owners('shop')).toEqual(['fair-use', 'shop']);
  expect([await owners('fair'), await owners('fair_use')]).toEqual([[], []]);
});

test("a shared quota's totals count each request once, also from nodes that report only its rules", async () => {
  await plane.publish({ service: 'plan', appliesTo: 'all', rules: quota('plan').rules });
  const row = (rule, allowed) => ({
    service: 'default/plan',
    rule,
    allowed,
    refused: 0,
    shadowRefused: 0,
    blocked: 0,
    unavailable: 0,
  });
  await deliver('usage', {
    counts: [row('a', 20), row('b', 20)],
    callers: [],
    atMs: Date.now() - 5 * MINUTE_MS,
  });
  await deliver('usage', { counts: [row('a', 4), row('b', 5), row('', 7)], callers: [] });
  expect((await plane.admin.get(`${servicePath('plan')}/usage`)).body).toMatchObject({
    totals: { allowed: 27 },
    locations: [{ allowed: 27 }],
  });
  const traffic = async (minutes) =>
    (await plane.admin.get(`/tenants/default/traffic?minutes=${minutes}`)).body.items;
  expect([await traffic(15), await traffic(3)]).toMatchObject([
    [{ service: 'plan', allowed: 27 }],
    [{ allowed: 7 }],
  ]);
});

test('a reset that Redis refuses is not audited as done', async () => {
  const reset = () => plane.admin.post(`${servicePath('shop')}/allowance/reset`, { caller: 'ip:192.0.2.1' });
  const audited = async () => (await plane.admin.get('/audit?action=caller.reset')).body.items.length;
  expect([(await reset()).status, await audited()]).toEqual([200, 1]);
  server.freeze();
  const failed = await reset().finally(() => server.thaw());
  expect(failed).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('Nothing was reset') },
  });
  expect(await audited()).toBe(1);
});
