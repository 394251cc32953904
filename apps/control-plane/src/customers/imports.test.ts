import { customerRoutes, routeUrl, saveCallers } from '@weir/contracts';
import { waitFor } from '@weir/testing';
import { Client } from 'pg';
import { useRig } from '../publishing/test/rig';

const rig = useRig();
const CALLERS = '/tenants/default/callers';
const rows = (count, plan = 'pro') =>
  Array.from({ length: count }, (_, id) => ({ caller: `user:${id}`, plan }));

let plane, redis;
beforeEach(async () => {
  redis = await rig.redis();
  plane = await rig.plane({ REDIS_URL: redis.url });
  await plane.admin.put(CALLERS, { items: [{ caller: 'user:0', plan: 'free', account: 'acme' }] });
});

const callTo = (target) => async (route, request) => {
  const { status, body } = await target.admin.send(
    route.method,
    routeUrl(route, request).replace('/api/v1', ''),
    request.body,
  );
  if (status >= 300) throw Object.assign(new Error(body.detail), { status });
  return body;
};
const call = (route, request) => callTo(plane)(route, request);
const count = async (table) => (await plane.sql(`SELECT count(*)::int FROM "${table}"`))[0].count;

async function expectNothingSaved() {
  expect((await plane.admin.get(CALLERS)).body.items).toMatchObject([{ caller: 'user:0', plan: 'free' }]);
  expect([await count('CustomerChange'), await count('CallerImportPart')]).toEqual([1, 0]);
  expect((await plane.admin.get('/audit?action=callers')).body.items).toHaveLength(1);
}

/** Makes a save stop at `user:1` until `release` is called. */
async function stallSaves() {
  const holder = new Client(plane.settings.DATABASE_URL);
  await holder.connect();
  await holder.query(
    `BEGIN; INSERT INTO "CallerRecord" VALUES ('default', 'user:1', null, null, null, now())`,
  );
  return {
    reached: () =>
      waitFor('the save', async () => (await plane.sql('SELECT FROM pg_locks WHERE NOT granted')).length),
    release: () => holder.end(),
  };
}

test('saves several parts, keeps the fields that rows leave out, and delivers every change in order', async () => {
  const counts = await saveCallers(call, 'default', rows(10_500));
  expect(counts).toEqual({ created: 10_499, updated: 1, unchanged: 0 });
  expect((await plane.admin.get(`${CALLERS}?account=acme`)).body.items).toMatchObject([
    { caller: 'user:0', plan: 'pro' },
  ]);
  await plane.admin.put(CALLERS, { items: [{ caller: 'user:7', plan: 'gold' }] });
  await plane.delivered();
  const delivered = await redis.customers();
  expect([Object.keys(delivered).length, delivered['user:7'], delivered['user:10499']]).toEqual([
    10_500,
    'gold',
    'pro',
  ]);
  const gaps = `SELECT FROM (SELECT previous <> lag(revision) OVER (ORDER BY revision) AS gap FROM "CustomerChange") AS log WHERE gap`;
  expect([await plane.sql(gaps), await count('CallerImportPart')]).toEqual([[], 0]);
});

test('saves nothing if the connection breaks during the upload', async () => {
  const breaking = (route, request) =>
    request.params.part === 2 ? Promise.reject(new Error('It broke.')) : call(route, request);
  await expect(saveCallers(breaking, 'default', rows(10_001))).rejects.toThrow(
    'It broke.\nNo record was changed.',
  );
  await expectNothingSaved();
});

test("saves nothing if the last part passes the tenant's limit", async () => {
  await plane.sql('UPDATE "CallerCount" SET records = 990001');
  await expect(saveCallers(call, 'default', rows(10_001))).rejects.toThrow(
    /at most 1,000,000.*\nNo record was changed/,
  );
  await expectNothingSaved();
});

test('saves nothing if the database drops the save', async () => {
  const stall = await stallSaves();
  const saving = saveCallers(call, 'default', rows(3)).catch((error) => error.message);
  await stall.reached();
  await plane.sql('SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted');
  expect(await saving).toContain('No record was changed.');
  await stall.release();
  await expectNothingSaved();
});

test('reports success if only the answer to the commit is lost', async () => {
  const losing = async (route, request) => {
    const answer = await call(route, request);
    if (route === customerRoutes.commitCallerImport) throw new Error('It broke.');
    return answer;
  };
  expect(await saveCallers(losing, 'default', rows(3))).toEqual({
    created: 2,
    updated: 1,
    unchanged: 0,
  });
});

test("a save holds up neither blocks nor other tenants, and isn't repeated by a second control plane", async () => {
  const second = await rig.plane(plane.settings);
  await plane.admin.post('/tenants', { name: 'acme' });
  const stall = await stallSaves();
  let commit;
  const saving = saveCallers((route, request) => call(route, (commit = request)), 'default', rows(3));
  await stall.reached();
  const ownChange = plane.admin.put(CALLERS, { items: [{ caller: 'user:2', plan: 'gold' }] });
  const block = { caller: 'user:mallory', reason: 'Abuse', until: '2999-01-01' };
  expect((await plane.admin.post('/tenants/default/blocks', block)).status).toBe(201);
  expect(
    (await plane.admin.put('/tenants/acme/callers', { items: [{ caller: 'user:a', plan: 'pro' }] })).status,
  ).toBe(200);
  expect(await callTo(second)(customerRoutes.commitCallerImport, commit)).toEqual({ state: 'saving' });

  await stall.release();
  const counts = await saving;
  expect((await ownChange).body).toMatchObject({ updated: 1 });
  expect(await callTo(second)(customerRoutes.commitCallerImport, commit)).toEqual({ state: 'saved', counts });
  await plane.delivered();
  expect(await redis.customers()).toEqual({
    'user:0': 'pro',
    'user:1': 'pro',
    'user:2': 'gold',
    'user:a': 'pro',
    'user:mallory': 'block',
  });
});

test("refuses a commit with a part missing, and another tenant's import, and keeps few abandoned ones", async () => {
  await plane.admin.post('/tenants', { name: 'acme' });
  const path = `${CALLERS}/imports/${(await plane.admin.post(`${CALLERS}/imports`)).body.id}`;
  await plane.admin.put(`${path}/parts/2`, { items: rows(1) });
  for (const parts of [1, 2]) expect((await plane.admin.post(`${path}/commit`, { parts })).status).toBe(422);
  const foreign = path.replace('default', 'acme');
  const answers = [
    plane.admin.put(`${foreign}/parts/1`, { items: [] }),
    plane.admin.post(`${foreign}/commit`, { parts: 1 }),
    plane.admin.delete(foreign),
  ];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([404, 404, 404]);

  for (let started = 0; started < 6; started++) await plane.admin.post(`${CALLERS}/imports`);
  expect(await count('CallerImport')).toBe(5);
  await expectNothingSaved();
});
