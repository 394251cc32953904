import { eventRoutes, webhookRoutes } from '@weir/contracts';
import { freePort, startPostgres, startReceiver, waitFor } from '@weir/testing';
import { Client } from 'pg';
import { pino } from 'pino';
import { Webhook } from 'standardwebhooks';
import { startTestControlPlane } from '../../test/control-plane';
import { invitePerson, quota, servicePath } from '../../test/fixtures';
import { Database } from '../database/database';
import { readControlPlaneSettings } from '../settings';
import { DeliveryRetention } from './retention';

const T = '/tenants/default';
const DAY_MS = 86_400_000;
const WEIR_PUBLIC_URL = 'https://weir.test';
const hang = () => {};
let postgres, environment, plane, other;
/** The clock stands still unless a test moves it. It is ahead, so that a new event is due. */
let nowMs;
const receivers = [];

const eventually = (assertion) =>
  waitFor('an assertion to hold', async () => (await assertion(), true), 20_000);

async function startPlane(webhookClock = () => nowMs) {
  return startTestControlPlane({ ...environment, WEIR_PUBLIC_URL }, { webhookClock });
}

beforeAll(async () => {
  nowMs = Date.now() + 600_000;
  postgres = await startPostgres();
  environment = { DATABASE_URL: await postgres.createDatabase() };
  [plane, other] = await Promise.all([startPlane(), startPlane()]);
  await plane.admin.post('/tenants', { name: 'rival' });
});
afterEach(async () => {
  await plane.sql('DELETE FROM "Webhook"');
  for (const receiver of receivers.splice(0)) receiver.close();
  nowMs = Date.now() + 600_000;
});
afterAll(async () => {
  await Promise.all([plane.close(), other.close()]);
  await postgres.stop();
});

async function subscribe(answer?, more = {}, { client = plane.admin, tenant = T } = {}) {
  const receiver = await startReceiver(answer);
  receivers.push(receiver);
  const { status, body } = await client.post(`${tenant}/webhooks`, { url: receiver.url, ...more });
  expect(status).toBe(201);
  const path = `${tenant}/webhooks/${body.id}`;
  const deliveries = async () =>
    webhookRoutes.listWebhookDeliveries.answer.parse((await plane.admin.get(`${path}/deliveries`)).body)
      .items;
  return Object.assign(receiver, {
    ...body,
    path,
    deliveries,
    read: async () => (await plane.admin.get(path)).body,
    gets: (count) => eventually(() => expect(receiver.received).toHaveLength(count)),
    /** Waits for the deliveries' states and numbers of attempts, newest first. */
    shows: (...expected) =>
      eventually(async () =>
        expect((await deliveries()).map((each) => `${each.state} ${each.attemptCount}`)).toEqual(expected),
      ),
  });
}

const block = (caller = 'user:mallory', reason = 'Scraping', client = plane.admin) =>
  client.post(`${T}/blocks`, { caller, reason, until: new Date(Date.now() + DAY_MS).toISOString() });
const idsAt = ({ received }) => received.map(({ headers }) => headers['webhook-id']);

test("a version's steps arrive once, in order and signed, at those of its tenant's webhooks that want them", async () => {
  const all = await subscribe();
  const reviews = await subscribe(200, { events: ['version.proposed'] });
  const rival = await subscribe(200, {}, { tenant: '/tenants/rival' });
  const [owner, ops] = [await plane.as('owner'), await plane.as('ops')];
  const versions = `${servicePath('shop')}/versions`;
  await owner.post(versions, { config: quota('shop'), message: 'Größer 🚀' });
  expect((await owner.post(`${versions}/1/publish`)).status).toBe(403);
  await ops.post(`${versions}/1/approve`, { comment: 'Fine' });
  await owner.post(`${versions}/1/publish`);
  await owner.post(versions, { config: quota('shop', '1/min') });
  await ops.post(`${versions}/2/reject`);
  await ops.post(`${servicePath('shop')}/rollback`, { to: 1 });
  await block('apiKey:sk-live-0123456789');

  await all.shows(...Array(7).fill('delivered 1'));
  const events = all.received.map(({ body, headers }) => ({
    id: headers['webhook-id'],
    ...new Webhook(all.secret).verify(body, headers),
  }));
  expect(events).toMatchObject([
    {
      type: 'version.proposed',
      data: { tenant: 'default', service: 'shop', version: 1, message: 'Größer 🚀' },
    },
    { type: 'version.approved', data: { comment: 'Fine', actor: { name: expect.stringMatching(/^ops/) } } },
    { type: 'version.published', data: { reviewed: true, previousVersion: null, via: 'request' } },
    {
      type: 'version.proposed',
      data: { link: `${WEIR_PUBLIC_URL}/t/default/services/shop/versions/2` },
    },
    { type: 'version.rejected' },
    { type: 'version.rolled-back', data: { version: 3, restoredVersion: 1 } },
    {
      type: 'caller.blocked',
      data: { reason: 'Scraping', caller: expect.not.stringContaining('0123456789') },
    },
  ]);
  const listed = eventRoutes.listEvents.answer.parse((await ops.get(`${T}/events`)).body).items;
  expect(listed.reverse()).toEqual(events);
  expect(() => new Webhook(reviews.secret).verify(all.received[0].body, all.received[0].headers)).toThrow();
  await reviews.gets(2);
  expect(await rival.deliveries()).toEqual([]);

  const billing = await plane.as('billing');
  expect((await billing.get(`${T}/events`)).body.items).toEqual([]);
  expect((await billing.get(`${T}/events?type=caller.blocked`)).status).toBe(403);
  const theirs = all.path.replace('default', 'rival');
  const [{ id }] = await all.deliveries();
  for (const path of [theirs, `${theirs}/deliveries`, `${theirs}/deliveries/${id}`])
    expect((await plane.admin.get(path)).status).toBe(404);
});

test('a failed event is retried under its id, first within 5 s, until a day has passed', async () => {
  const hook = await subscribe((response) => response.writeHead(500).end('a private stack trace'));
  await block();
  await hook.shows('pending 1');
  expect(Date.parse((await hook.deliveries())[0].nextAttemptAt) - nowMs).toBe(2000);
  nowMs += 2000;
  await hook.shows('pending 2');
  nowMs += DAY_MS - 3_600_000;
  await hook.shows('pending 3');
  nowMs += 3_600_000;
  await hook.shows('failed 4');
  expect(new Set(idsAt(hook)).size).toBe(1);
  expect(await hook.read()).toMatchObject({ state: 'failing', pending: 0, lost: 1 });
  expect((await hook.deliveries())[0].attempts[0]).toMatchObject({
    status: 500,
    problem: 'The receiver answered 500',
  });

  const paths = [`${T}/webhooks`, `${hook.path}/deliveries`, '/audit', '/audit/export', `${T}/events`];
  const shown = JSON.stringify([
    await Promise.all(paths.map(plane.admin.get)),
    plane.logLines,
    other.logLines,
  ]);
  expect(shown).toMatch(/webhook\.create.*A webhook is failing/);
  for (const secret of ['hidden-path', hook.secret, 'stack trace']) expect(shown).not.toContain(secret);
});

test('a receiver that was long away is probed, and gets all that waited once it is back', async () => {
  const hook = await subscribe(503);
  await plane.sql(`UPDATE "Webhook" SET paused = true`);
  for (const user of 'abc') await block(`user:${user}`);
  await plane.sql(
    `UPDATE "WebhookDelivery" SET "attemptCount" = 20, lane = 'laterRetry', "lastAttemptAt" = now(),
       "nextAttemptAt" = CASE WHEN payload LIKE '%user:a%' THEN now() ELSE now() + interval '2 hours' END;
     UPDATE "Webhook" SET paused = false`,
  );
  await hook.shows('pending 20', 'pending 20', 'pending 21');
  hook.answer = 200;
  nowMs += 30_000;
  await hook.shows('delivered 21', 'delivered 21', 'delivered 22');
  expect(await hook.read()).toMatchObject({ state: 'active', lost: 0 });
});

test('an event on which the receiver always hangs holds back neither a new one nor its first retry', async () => {
  const hook = await subscribe(500);
  await block('user:a');
  await hook.shows('pending 1');
  nowMs += 2000;
  await hook.shows('pending 2');
  hook.answer = (response, { body }) => body.includes('user:a') || response.writeHead(500).end();
  nowMs += 5000;
  await hook.gets(3);
  await block('user:b');
  await hook.shows('pending 1', 'pending 2');
  hook.answer = 200;
  nowMs += 2000;
  await hook.shows('delivered 2', 'pending 2');
});

test("a 429 is given its rest, except by the event's first retry, which passes the backlog, and by a test", async () => {
  const hook = await subscribe((response) => response.writeHead(429, { 'retry-after': '45' }).end());
  await block('user:a');
  await hook.shows('pending 1');
  await block('user:b');
  nowMs += 4000;
  await hook.shows('pending 0', 'pending 2');
  expect(Date.parse((await hook.deliveries())[1].nextAttemptAt) - nowMs).toBe(45_000);
  await plane.admin.post(`${hook.path}/test`);
  await hook.shows('failed 1', 'pending 0', 'pending 2');
  hook.answer = 200;
  nowMs += 45_000;
  await hook.shows('failed 1', 'delivered 1', 'delivered 3');
});

test('whoever waits for publishes hears of a schedule that has failed, but not of one that was cancelled', async () => {
  const hook = await subscribe(200, { events: ['version.published'] });
  const versions = `${servicePath('timed')}/versions`;
  const at = new Date(Date.now() + DAY_MS).toISOString();
  await plane.admin.post(versions, { config: quota('timed') });
  await plane.admin.post(`${versions}/1/publish`, { at });
  expect((await plane.admin.delete(`${versions}/1/schedule`)).status).toBeLessThan(300);
  await plane.admin.post(`${versions}/1/publish`, { at });
  await plane.publish(quota('timed', '1/min'));
  await hook.shows('delivered 1', 'delivered 1');
  expect(hook.received.map(({ body }) => JSON.parse(body))).toMatchObject([
    { type: 'version.published', data: { version: 2 } },
    { type: 'version.not-published', data: { version: 1, reason: expect.stringContaining('stale') } },
  ]);
});

test('hanging receivers hold no connection, and delay neither another receiver nor the API, and time out', async () => {
  const hanging = await Promise.all(Array.from({ length: 19 }, () => subscribe(hang)));
  const healthy = await subscribe();
  expect((await plane.admin.post(`${T}/webhooks`, { url: healthy.url })).body.code).toBe('too-many-webhooks');
  await block();
  for (const hook of hanging) await hook.gets(1);
  await block();
  await healthy.shows('delivered 1', 'delivered 1');
  await hanging[0].shows('pending 0', 'pending 0');
  for (const { path } of hanging.slice(1)) expect((await plane.admin.delete(path)).status).toBe(204);

  hanging[0].answer = 200;
  nowMs += 10_000;
  await eventually(async () => expect((await hanging[0].deliveries())[1].attemptCount).toBe(1));
  nowMs += 2000;
  await hanging[0].shows('delivered 1', 'delivered 2');
  expect((await hanging[0].deliveries())[1].attempts[1].problem).toBe('No answer came in time');
});

test("what a control plane never finishes is sent again, and its late result doesn't undo that", async () => {
  const held = [];
  const hook = await subscribe((response) => held.push(response));
  await other.close();
  await block();
  await hook.gets(1);
  hook.answer = 200;
  // For the first, time stands still.
  other = await startPlane(() => nowMs + 14_000);
  await hook.shows('delivered 1');
  expect(idsAt(hook)).toEqual([idsAt(hook)[0], idsAt(hook)[0]]);
  plane.logLines.length = 0;
  held[0].writeHead(500).end();
  await eventually(() => expect(plane.logLines.join()).toContain('answered 500'));
  await hook.shows('delivered 1');
  expect((await hook.read()).state).toBe('active');
});

test('a control plane that is stopped in mid-attempt hands the event over at once', async () => {
  const hook = await subscribe(hang);
  await other.close();
  await block();
  await hook.gets(1);
  hook.answer = 200;
  await plane.close();
  [plane, other] = await Promise.all([startPlane(), startPlane()]);
  await hook.shows('delivered 1');
});

test("a test tells what became of it, and neither follows a redirect nor waits for an answer's end", async () => {
  const target = await subscribe();
  const closed = await subscribe(200, { url: `http://127.0.0.1:${await freePort()}` });
  const cases = [
    [
      await subscribe((response) => response.writeHead(307, { location: target.url }).end()),
      /307, and redirects/,
    ],
    [await subscribe(401), /answered 401$/],
    [await subscribe((response) => response.destroy()), /closed without an answer/],
    [closed, /refused \(ECONNREFUSED\)$/],
  ];
  const endless = await subscribe((response) => response.writeHead(200).write('and so on'));
  for (const hook of [endless, ...cases.map(([hook]) => hook)])
    expect((await plane.admin.post(`${hook.path}/test`)).status).toBe(202);
  for (const [hook, problem] of cases) {
    await hook.shows('failed 1');
    expect((await hook.deliveries())[0].attempts[0].problem).toMatch(problem);
    expect((await hook.read()).lost).toBe(0);
  }
  await endless.shows('delivered 1');
  expect(JSON.parse(endless.received[0].body).type).toBe('webhook.test');
  expect(target.received).toEqual([]);
});

test("a dead receiver's queue and history are bounded, and what is given up is counted", async () => {
  const hook = await subscribe();
  // It has only just begun to fail, and is given a rest.
  await plane.sql(`UPDATE "Webhook" SET "failingSince" = now();
    UPDATE "WebhookLane" SET "busyUntil" = now() + interval '1 day'`);
  await block();
  await plane.sql(`INSERT INTO "WebhookDelivery" ("webhookId", "eventId", payload, "createdAt", "nextAttemptAt")
    SELECT "webhookId", "eventId", payload, "createdAt", "nextAttemptAt" FROM "WebhookDelivery", generate_series(1, 10004)`);
  const options = { assetsDirectory: 'prisma', log: pino({ level: 'silent' }) };
  const database = await Database.open(readControlPlaneSettings(environment), options);
  const afterSweep = async (days) => {
    await new DeliveryRetention(database, options).sweep(Date.now() + days * DAY_MS);
    const rows = await plane.sql('SELECT state, count(*)::int FROM "WebhookDelivery" GROUP BY state');
    return {
      lost: (await hook.read()).lost,
      ...Object.fromEntries(rows.map(({ state, count }) => [state, count])),
    };
  };
  try {
    expect(await afterSweep(0)).toEqual({ lost: 0, pending: 10_005 });
    expect(await afterSweep(0.01)).toEqual({ lost: 5, pending: 10_000, dropped: 5 });
    expect(await afterSweep(1)).toEqual({ lost: 10_005, failed: 1000 });
    expect(await afterSweep(31)).toEqual({ lost: 10_005 });
  } finally {
    await database.close();
  }
});

test("a webhook's removal doesn't fail an event's cause that meets it", async () => {
  await subscribe();
  const remover = new Client(environment.DATABASE_URL);
  await remover.connect();
  await remover.query('BEGIN; DELETE FROM "Webhook"');
  const blocking = block();
  await eventually(async () =>
    expect(await plane.sql('SELECT 1 FROM pg_locks WHERE NOT granted')).not.toEqual([]),
  );
  await remover.query('COMMIT');
  await remover.end();
  expect((await blocking).status).toBeLessThan(300);
});

test('the webhooks of somebody who stops being an admin wait until another takes them over', async () => {
  const alice = await invitePerson(plane, 'alice@example.com', 'admin');
  const { token } = (await alice.post('/tokens', { name: 'ci', role: 'admin', tenant: 'default' })).body;
  const hers = await subscribe(200, {}, { client: alice });
  const herTokens = await subscribe(200, {}, { client: plane.withToken(token) });
  const others = await subscribe();
  for (const role of ['viewer', 'admin']) {
    expect((await plane.admin.put(`${T}/members/${alice.me.id}`, { role })).status).toBe(200);
  }
  await block();
  await others.shows('delivered 1');
  expect([await hers.read(), await herTokens.read()]).toMatchObject([
    { state: 'paused', pending: 1 },
    { state: 'paused' },
  ]);
  expect((await plane.admin.post(`${hers.path}/test`)).body.code).toBe('paused');
  expect((await plane.admin.get('/audit?action=webhook.pause')).body.items).toHaveLength(2);

  await plane.admin.post(`${hers.path}/resume`);
  await hers.gets(1);
  await plane.admin.delete(`${T}/members/${alice.me.id}`);
  expect([(await hers.read()).state, herTokens.received]).toEqual(['active', []]);
});

test.each([
  ['a tenant', 'default'],
  ['the installation', undefined],
])(
  "a service account's webhooks outlast a rotation, but not its last token as admin of %s",
  async (_, tenant) => {
    const issue = async (name, role = 'admin') => {
      const { id, token } = (await plane.admin.post('/tokens', { name, role, tenant })).body;
      return { id, client: plane.withToken(token), revoke: () => plane.admin.delete(`/tokens/${id}`) };
    };
    const [first, second, expired, heir] = [
      await issue('setup'),
      await issue('setup'),
      await issue('setup'),
      await issue('heir'),
    ];
    await issue('setup', 'owner');
    await plane.sql(`UPDATE "Token" SET "expiresAt" = now() - interval '1 day' WHERE id = '${expired.id}'`);
    const [made, others] = [await subscribe(200, {}, first), await subscribe()];
    const states = async () => [(await made.read()).state, (await others.read()).state];

    await first.revoke();
    expect(await states()).toEqual(['active', 'active']);
    await second.revoke();
    expect(await states()).toEqual(['paused', 'active']);

    await heir.client.post(`${made.path}/resume`);
    await expired.revoke();
    expect(await states()).toEqual(['active', 'active']);
    await heir.revoke();
    expect(await states()).toEqual(['paused', 'active']);
  },
);

test.each([
  [{ url: 'hooks.example.com/hidden' }, 'url', /http:\/\/ or https:\/\//],
  [{ url: 'https://me:hidden@hooks.example.com/' }, 'url', /user name or password/],
  [{ events: [] }, 'events', /at least one/],
  [{ events: ['version.publish'] }, 'events', /must be one of version\.proposed/],
  [{ format: 'xml' }, 'format', /json or slack/],
])('%j is refused with its reason', (fields, path, message) => {
  const { issues } = webhookRoutes.createWebhook.body.safeParse({
    url: 'https://hooks.example.com/a',
    ...fields,
  }).error;
  expect(issues).toMatchObject([{ message: expect.stringMatching(message) }]);
  expect([issues[0].path[0], JSON.stringify(issues).includes('hidden')]).toEqual([path, false]);
});
