import { parse } from 'csv-parse/sync';
import { invitePerson, quota, servicePath, useControlPlanes } from '../../test/fixtures';

const running = useControlPlanes();
const formula = '=HYPERLINK("x"),\n;=1';
let plane;
beforeAll(async () => {
  [plane] = running.planes;
  const { token } = (await plane.admin.post('/tokens', { name: '@Zoë', role: 'owner' })).body;
  await plane
    .withToken(token)
    .post(`${servicePath('shop')}/versions`, { config: quota('shop'), message: formula });
});

const actions = async (query) =>
  (await plane.admin.get(`/audit?${query}`)).body.items.map(({ action }) => action);
const exported = async (query) =>
  parse((await plane.admin.get(`/audit/export?${query}`)).body, { columns: true, bom: true });

test('entries are filtered by actor, action, service and time', async () => {
  const [{ at }] = (await plane.admin.get('/audit')).body.items;
  expect(await actions('actor=zo')).toEqual(['version.propose']);
  expect(await actions('action=token')).toEqual(['token.create']);
  expect(await actions('service=shop&actor=')).toEqual(['version.propose']);
  expect(await actions(`since=${at}`)).toEqual(['version.propose']);
  expect(await actions(`until=${at.slice(0, 10)}`)).toHaveLength(2);
  expect(await actions('until=2001-01-01')).toEqual([]);
});

test('a spreadsheet shows names and comments as text', async () => {
  expect(await exported('service=shop')).toMatchObject([
    {
      'actor.name': "'@Zoë",
      comment: `'${formula}`,
      version: '1',
      after: expect.stringContaining('"state":"proposed"'),
    },
  ]);
});

test('an export holds every entry, past any page size', async () => {
  await plane.sql(`INSERT INTO "AuditEntry" ("actorId", action, version)
                   SELECT (SELECT id FROM "Account" LIMIT 1), 'bulk', n FROM generate_series(1, 1500) n`);
  expect(new Set((await exported('action=bulk')).map(({ version }) => version)).size).toBe(1500);
});

test('a list quotes the first records of a large change, and the entry itself all of them', async () => {
  const items = (plan) => Array.from({ length: 50 }, (_, n) => ({ caller: `user:${n}`, plan }));
  for (const plan of ['free', 'pro'])
    await plane.admin.put('/tenants/default/callers', { items: items(plan) });
  const [listed] = (await plane.admin.get('/audit?action=callers')).body.items;
  expect(listed.after).toMatchObject({ updated: 50, records: items('pro').slice(0, 20), omitted: 30 });
  expect((await plane.admin.get(`/audit/${listed.id}`)).body).toMatchObject({
    before: { records: items('free') },
    after: { records: items('pro') },
  });

  await plane.admin.post('/tenants', { name: 'other' });
  expect((await (await plane.as('admin', 'other')).get(`/audit/${listed.id}`)).status).toBe(404);
});

test('filters for versions and publishes include rollbacks', async () => {
  for (const limit of ['1/s', '2/s']) await plane.publish(quota('undone', limit));
  await plane.admin.post(`${servicePath('undone')}/rollback`, { to: 1 });
  const findsRollback = async (action) =>
    (await actions(`service=undone&action=${action}`)).includes('service.rollback');
  const filters = ['version', 'version.publish', 'version.publish-unreviewed', 'version.propose'];
  expect(await Promise.all(filters.map(findsRollback))).toEqual([true, true, false, false]);
});

test('two people, a personal token and a service account of one name are told apart', async () => {
  const people = [
    await invitePerson(plane, 'a@example.com', 'admin'),
    await invitePerson(plane, 'b@example.com', 'admin'),
  ];
  await plane.sql(`UPDATE "Account" SET name = 'Sam' WHERE kind = 'person'`);
  const tokens = [
    await people[0].post('/me/tokens', { name: 'laptop' }),
    await people[0].post('/tokens', { name: 'Sam', role: 'owner' }),
  ];
  for (const client of [...people, ...tokens.map(({ body }) => plane.withToken(body.token))]) {
    await client.post(`${servicePath('namesakes')}/versions`, { config: quota('namesakes') });
  }
  expect((await exported('service=namesakes')).reverse()).toMatchObject([
    { 'actor.name': 'Sam', 'actor.kind': 'person', 'actor.email': 'a@example.com', token: '' },
    { 'actor.name': 'Sam', 'actor.kind': 'person', 'actor.email': 'b@example.com', token: '' },
    { 'actor.name': 'Sam', 'actor.kind': 'person', 'actor.email': 'a@example.com', token: 'laptop' },
    { 'actor.name': 'Sam', 'actor.kind': 'service', 'actor.email': '', token: '' },
  ]);
});
