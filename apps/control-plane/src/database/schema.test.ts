import { waitFor } from '@weir/testing';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { runSql, startTestControlPlane } from '../../test/control-plane';
import { quota, servicePath, useControlPlanes } from '../../test/fixtures';

const running = useControlPlanes(0);

async function start(DATABASE_URL) {
  const plane = await startTestControlPlane({ DATABASE_URL });
  running.planes.push(plane);
  return plane;
}
afterEach(() => Promise.all(running.planes.splice(0).map((plane) => plane.close())));

const tenantsOf = async (plane) => (await plane.admin.get('/tenants')).body.items.map(({ name }) => name);

test.each([
  ['?schema=', 'SELECT', '?schema=Rate%20Limits'],
  [
    'options=',
    'CREATE SCHEMA "Rate Limits"',
    `?options=${encodeURIComponent('-c search_path="Rate\\ Limits",public')}`,
  ],
  [
    "the database's search_path",
    'CREATE SCHEMA "Rate Limits"; ALTER DATABASE $DB SET search_path = "Rate Limits"',
    '',
  ],
  [
    'the search_path of a role that owns nothing else',
    'CREATE USER app; CREATE SCHEMA "Rate Limits" AUTHORIZATION app; ALTER ROLE app SET search_path = "Rate Limits"',
    '?user=app',
  ],
])("a schema named by %s holds everything, beside another program's tables", async (_, setUp, query) => {
  const url = await running.postgres.createDatabase();
  await runSql(url, setUp.replace('$DB', new URL(url).pathname.slice(1)));
  await runSql(
    url,
    'CREATE TABLE public._prisma_migrations AS SELECT 1; CREATE TABLE public."CallerRecord" ()',
  );
  const plane = await start(url + query);

  expect((await plane.publish(quota('shop'))).body.state).toBe('live');
  const items = [{ caller: 'user:alice', plan: 'pro' }];
  expect((await plane.admin.put('/tenants/default/callers', { items })).body.created).toBe(1);
  expect((await plane.admin.get('/tenants/default/callers')).body.items).toMatchObject(items);
  expect((await plane.admin.get(`${servicePath('shop')}/usage`)).status).toBe(200);
  await expect(runSql(url, 'DELETE FROM "Rate Limits"."AuditEntry"')).rejects.toThrow('kept as they are');
  expect(await runSql(url, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toHaveLength(2);
});

test('installations in two schemas share neither data nor locks', async () => {
  const url = await running.postgres.createDatabase();
  const first = await start(url);
  await first.admin.post('/tenants', { name: 'first' });
  const second = await start(`${url}?schema=second`);
  const holder = new Client(url);
  await holder.connect();
  await holder.query(`SELECT pg_advisory_lock(hashtextextended('["weir","routing"]', 0))`);

  const blocked = first.admin.post('/tenants', { name: 'later' });
  await second.admin.post('/tenants', { name: 'second' });
  await waitFor(
    'the first to wait',
    async () => (await holder.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount,
  );
  await holder.end();
  await blocked;
  expect([await tenantsOf(first), await tenantsOf(second)]).toEqual([
    ['default', 'first', 'later'],
    ['default', 'second'],
  ]);
});

test('a database that release 0.1 kept in public, despite ?schema=, still opens', async () => {
  const url = await running.postgres.createDatabase();
  await runSql(url, readFileSync(join(__dirname, '../../test/database-0.1.sql'), 'utf8'));
  await runSql(url, 'CREATE SCHEMA limits');
  for (const plane of [await start(`${url}?schema=limits`), await start(`${url}?schema=limits`)]) {
    expect(await tenantsOf(plane)).toEqual(['acme', 'default']);
    expect(plane.logLines.join()).toContain('tables are in public');
  }
  expect(await tenantsOf(await start(`${url}?schema=other`))).toEqual(['default']);
});

test('a search path without a schema is named as the cause', async () => {
  const url = await running.postgres.createDatabase();
  await expect(start(`${url}?options=-csearch_path%3Dmissing`)).rejects.toThrow(
    /^Cannot use the database: .*search_path/,
  );
});

describe('a row of _prisma_migrations', () => {
  const name = '20261231045302_whole_audit_states';
  let url;
  const change = (assignments) =>
    runSql(url, `UPDATE _prisma_migrations SET ${assignments} WHERE migration_name = '${name}'`);
  const warningsOf = ({ logLines }) => logLines.filter((line) => line.includes('checksum'));
  beforeEach(async () => {
    url = await running.postgres.createDatabase();
    await start(url);
  });

  test('that failed stops the start, and is applied again once it is rolled back', async () => {
    await runSql(url, 'ALTER TABLE "AuditEntry" DROP COLUMN whole');
    await change("finished_at = NULL, checksum = 'an earlier attempt'");
    await expect(start(url)).rejects.toThrow(`the migration ${name} failed or was interrupted`);

    await change('rolled_back_at = now()');
    await runSql(
      url,
      "INSERT INTO _prisma_migrations (id, checksum, migration_name, rolled_back_at) VALUES ('', '', 'future', now())",
    );
    const plane = await start(url);
    expect((await plane.publish(quota('shop'))).body.state).toBe('live');
    expect(warningsOf(await start(url))).toEqual([]);
  });

  test('with another checksum is warned of, unless only line endings differ', async () => {
    const script = readFileSync(`prisma/migrations/${name}/migration.sql`, 'utf8');
    await change(`checksum = encode(sha256('${script.replaceAll('\n', '\r\n')}'), 'hex')`);
    expect(warningsOf(await start(url))).toEqual([]);
    await change("checksum = repeat('0', 64)");
    expect(warningsOf(await start(url))).toEqual([expect.stringContaining(name)]);
  });
});
