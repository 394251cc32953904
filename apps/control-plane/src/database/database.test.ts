import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { runSql, startTestControlPlane } from '../../test/control-plane';
import { password, quota, servicePath, useControlPlanes } from '../../test/fixtures';

const running = useControlPlanes(0);

async function start(DATABASE_URL) {
  const plane = await startTestControlPlane({ DATABASE_URL });
  running.planes.push(plane);
  return plane;
}

test('a database as release 0.1 wrote it opens, with its people, history and routes', async () => {
  const url = await running.postgres.createDatabase();
  await runSql(url, readFileSync(join(__dirname, '../../test/database-0.1.sql'), 'utf8'));
  const plane = await start(url);
  const shop = servicePath('shop', 'acme');

  const alice = await plane.anonymous.post('/session', { email: 'alice@example.com', password });
  expect(alice.body.memberships).toMatchObject([{ tenant: 'acme', role: 'owner' }]);
  const ops = plane.withToken('weir_fixture');
  const { items } = (await ops.get(`${shop}/versions`)).body;
  expect(items.map(({ state }) => state)).toEqual(['proposed', 'live', 'superseded']);
  expect((await ops.get(`${shop}/versions/2/comments`)).body.items).toMatchObject([{ text: 'Fine by me' }]);
  expect((await ops.get('/tenants/acme/callers')).body.items).toMatchObject([
    { caller: 'user:bob', plan: 'pro' },
  ]);
  expect((await ops.get('/audit?action=version.approve')).body.items).toMatchObject([
    { after: { state: 'approved' } },
  ]);

  expect((await ops.post(`${shop}/rollback`, { to: 1 })).body).toMatchObject({ version: 4, state: 'live' });
  const { config } = (await ops.get(shop)).body;
  expect((await plane.publish({ ...config, service: 'rival' }, 'acme')).body.code).toBe('route-taken');

  const rows = await runSql(
    url,
    `SELECT tenant, document::json FROM "PublishedService" WHERE service = '@hosts'`,
  );
  expect(rows).toEqual([{ tenant: 'acme', document: { hosts: ['api.example.com'] } }]);
});

test("times are stored right whatever the server's time zone", async () => {
  const url = await running.postgres.createDatabase();
  await runSql(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET timezone = 'Asia/Tokyo'`);
  const plane = await start(url);
  const { publishedAt } = (await plane.publish(quota('shop'))).body;
  expect(await plane.sql('SELECT "publishedAt" FROM "Version"')).toEqual([
    { publishedAt: new Date(publishedAt) },
  ]);
});

test('a server that stays connected but silent gives a 503, and the API recovers', async () => {
  const url = new URL(await running.postgres.createDatabase());
  const sockets = [];
  let frozen = false;
  const relay = createServer((client) => {
    const server = connect(running.postgres.port, '127.0.0.1');
    client.pipe(server).pipe(client);
    for (const socket of [client, server]) sockets.push(socket.on('error', () => {}));
    if (frozen) server.pause();
  });
  await once(relay.listen(0, '127.0.0.1').unref(), 'listening');
  url.port = relay.address().port;
  const plane = await start(url.href);

  frozen = true;
  for (const socket of sockets) socket.pause();
  expect((await plane.admin.get('/services')).body.code).toBe('database-unavailable');
  frozen = false;
  for (const socket of sockets) socket.resume();
  expect((await plane.admin.get('/services')).status).toBe(200);
});
