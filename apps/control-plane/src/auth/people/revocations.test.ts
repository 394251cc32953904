import { waitFor } from '@weir/testing';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { runSql, startTestControlPlane } from '../../../test/control-plane';
import { browserAfter, invitePerson, password, secretOf, useControlPlanes } from '../../../test/fixtures';
import { hashSecret } from '../secrets';

const running = useControlPlanes();
let plane, root;

const accept = (link, more = {}) =>
  plane.anonymous.post('/links/accept', { secret: secretOf(link), password, ...more });
const signIn = (email, typed = password) => plane.anonymous.post('/session', { email, password: typed });
const setAdmin = ({ me }, admin) => plane.admin.put(`/people/${me.id}/admin`, { admin });
const member = ({ me }, tenant = 'acme') => `/tenants/${tenant}/members/${me.id}`;

const serviceToken = async (maker, tenant) =>
  plane.withToken((await maker.post('/tokens', { name: 'ci', role: 'admin', tenant })).body.token);
const personalToken = async (person) =>
  plane.withToken((await person.post('/me/tokens', { name: 'laptop' })).body.token);
const invitation = async (maker, tenant, email) =>
  (await maker.post(`/tenants/${tenant}/invitations`, { email, role: 'admin' })).body.link;
const resetLink = async (maker, { me }) => (await maker.post(`/people/${me.id}/reset-link`)).body.link;

/** The names of those links, tokens and sessions that still work. */
async function working(credentials, on = plane) {
  const names = [];
  for (const [name, credential] of Object.entries(credentials)) {
    const { status } = await (typeof credential === 'string'
      ? on.anonymous.post('/links/inspect', { secret: secretOf(credential) })
      : credential.get('/me'));
    if (status === 200) names.push(name);
  }
  return names;
}

beforeAll(async () => {
  [plane] = running.planes;
  root = browserAfter(plane, await accept(plane.setupLink, { email: 'root@example.com' }));
  await plane.admin.post('/tenants', { name: 'acme' });
});

test('removing a member ends for good what they made and held in that tenant, and nothing in another', async () => {
  await invitePerson(plane, 'ann@example.com', 'admin');
  const ann = await invitePerson(plane, 'ann@example.com', 'admin', 'acme');
  const [token, personal] = [await serviceToken(ann, 'acme'), await personalToken(ann)];
  const credentials = {
    token,
    tokenOfToken: await serviceToken(token, 'acme'),
    invitation: await invitation(ann, 'acme', 'a@example.com'),
    invitationOfToken: await invitation(token, 'acme', 'b@example.com'),
    tokenElsewhere: await serviceToken(ann, 'default'),
    invitationElsewhere: await invitation(ann, 'default', 'a@example.com'),
    anothersToken: await serviceToken(root, 'acme'),
  };
  await root.delete(member(ann));
  expect(await working(credentials)).toEqual(['tokenElsewhere', 'invitationElsewhere', 'anothersToken']);
  const revoked = (await root.get('/audit?tenant=acme&action=token.revoke')).body.items;
  expect(revoked).toMatchObject(Array(2).fill({ comment: expect.stringContaining('ann@example.com') }));

  const again = await invitePerson(plane, 'ann@example.com', 'admin', 'acme');
  const tenantsOf = async (client) => (await client.get('/me')).body.memberships.map(({ tenant }) => tenant);
  expect(await tenantsOf(personal)).toEqual(['default']);
  expect(await tenantsOf(await personalToken(again))).toEqual(['acme', 'default']);

  await root.delete(member(ann));
  await root.delete(member(ann, 'default'));
  await invitePerson(plane, 'ann@example.com', 'admin');
  expect(await working({ personal, again })).toEqual([]);
});

test('a demoted admin loses their invitations, and tokens that are kept are listed with their maker', async () => {
  const bob = await invitePerson(plane, 'bob@example.com', 'admin', 'acme');
  const made = {
    token: await serviceToken(bob, 'acme'),
    link: await invitation(bob, 'acme', 'c@example.com'),
  };
  await root.put(`${member(bob)}?serviceTokens=keep`, { role: 'ops' });
  await root.put(member(bob), { role: 'viewer' });
  expect(await working(made)).toEqual(['token']);
  expect((await root.get(`/tokens?createdBy=${bob.me.id}`)).body.items).toMatchObject([
    { createdBy: { email: 'bob@example.com', stillAdmin: false } },
  ]);
  await root.put(member(bob), { role: 'admin' });
  await root.put(member(bob), { role: 'ops' });
  expect(await working(made)).toEqual([]);
});

test("an installation's admin loses nothing with a membership, and with that rank all they could no longer make", async () => {
  const other = await invitePerson(plane, 'other@example.com', 'viewer');
  await invitePerson(plane, 'cy@example.com', 'admin');
  const cy = await invitePerson(plane, 'cy@example.com', 'admin', 'acme');
  await setAdmin(cy, true);
  const credentials = {
    session: cy,
    personal: await personalToken(cy),
    everywhere: await serviceToken(cy, null),
    inAcme: await serviceToken(cy, 'acme'),
    inOwnTenant: await serviceToken(cy, 'default'),
    reset: await resetLink(cy, other),
  };
  await root.delete(member(cy));
  expect(await working(credentials)).toEqual(Object.keys(credentials));
  await setAdmin(cy, false);
  expect(await working(credentials)).toEqual(['inOwnTenant']);
});

test('disabling ends everything at once, and enabling gives back only the password and roles', async () => {
  const di = await invitePerson(plane, 'di@example.com', 'admin', 'acme');
  const setDisabled = (by, { me }, disabled) => by.put(`/people/${me.id}/disabled`, { disabled });
  const credentials = {
    session: di,
    personal: await personalToken(di),
    token: await serviceToken(di, 'acme'),
    made: await invitation(di, 'acme', 'd@example.com'),
    received: await invitation(root, 'default', 'di@example.com'),
  };
  expect((await setDisabled(root, di, true)).body.disabled).toBe(true);
  const refusals = [
    await signIn('di@example.com'),
    await accept(await invitation(root, 'default', 'di@example.com')),
    await root.post(`/people/${di.me.id}/reset-link`),
    await setDisabled(root, root, true),
    await setDisabled(plane.admin, root, true),
  ];
  expect(refusals.map(({ body }) => body.code)).toEqual([
    'disabled',
    'disabled',
    'disabled',
    'own-account',
    'last-admin',
  ]);
  await setDisabled(root, di, false);
  expect(await working(credentials)).toEqual([]);
  expect((await signIn('di@example.com')).body.memberships).toMatchObject([{ tenant: 'acme' }]);
});

test('a token that is asked for while its maker is being removed is not made', async () => {
  const ed = await invitePerson(plane, 'ed@example.com', 'admin', 'acme');
  const holder = new Client(running.databaseUrl);
  await holder.connect();
  await holder.query(`SELECT pg_advisory_lock(hashtextextended('["weir","people"]', 0))`);
  const waiting = (count) =>
    waitFor(
      'a wait',
      async () => (await holder.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount === count,
    );
  const removal = root.delete(member(ed));
  await waiting(1);
  const creation = ed.post('/tokens', { name: 'late', role: 'admin', tenant: 'acme' });
  await waiting(2);
  await holder.end();
  expect([(await removal).status, (await creation).status]).toEqual([204, 401]);
});

test('a reset ends the password, sessions and personal tokens at once, and lifts the lockout', async () => {
  const email = 'flo@example.com';
  const flo = await invitePerson(plane, email, 'viewer');
  const personal = await personalToken(flo);
  async function lockOut() {
    await signIn(email, 'wrong');
    await plane.sql('UPDATE "PasswordAttempts" SET count = 10 WHERE count > 0');
    expect((await signIn(email)).status).toBe(429);
  }
  await lockOut();
  const link = await resetLink(root, flo);
  expect(await working({ flo, personal })).toEqual([]);
  expect((await signIn(email)).status).toBe(401);
  await lockOut();
  await accept(link, { password: 'a new password' });
  expect((await signIn(email, 'a new password')).status).toBe(200);
});

test('what release 0.1 stored opens, and ends with its maker like anything newer', async () => {
  const DATABASE_URL = await running.postgres.createDatabase();
  await runSql(DATABASE_URL, readFileSync(join(__dirname, '../../../test/database-0.1.sql'), 'utf8'));
  const alice = '5a9562a7-d8cf-4369-8529-05ee7832a566';
  await runSql(
    DATABASE_URL,
    `UPDATE "Account" SET admin = true WHERE id = '${alice}';
     UPDATE "Token" SET "sponsorId" = '${alice}';
     INSERT INTO "Tenant" VALUES ('Old_Shop');
     INSERT INTO "Account" VALUES (gen_random_uuid(), 'person', 'bob@example.com', 'Bob', NULL, true),
                                  (gen_random_uuid(), 'person', 'gone@example.com', 'Gone', NULL, false);
     INSERT INTO "Token" (id, "secretHash", name, "accountId", "createdAt", "expiresAt")
       SELECT gen_random_uuid(), '${hashSecret('gone')}', 'laptop', id, '2020-01-01', '2999-01-01' FROM "Account" WHERE name = 'Gone';
     INSERT INTO "Link" VALUES
       (gen_random_uuid(), '${hashSecret('reset')}', 'reset', 'bob@example.com', NULL, NULL, '2999-01-01'),
       (gen_random_uuid(), '${hashSecret('own')}', 'reset', 'alice@example.com', NULL, NULL, '2999-01-01'),
       (gen_random_uuid(), '${hashSecret('invitation')}', 'invitation', 'new@example.com', 'acme', 'ops', '2999-01-01');
     INSERT INTO "AuditEntry" ("actorId", action, tenant, subject) VALUES
       ('${alice}', 'person.create-reset-link', NULL, 'bob@example.com'),
       ('${alice}', 'member.remove', 'acme', 'gone@example.com'),
       ((SELECT "accountId" FROM "Token" WHERE name = 'ops-1'), 'invitation.create', 'acme', 'new@example.com')`,
  );
  const old = await startTestControlPlane({ DATABASE_URL });
  running.planes.push(old);
  const credentials = {
    token: old.withToken('weir_fixture'),
    reset: 'http://weir/#reset',
    own: 'http://weir/#own',
    invitation: 'http://weir/#invitation',
  };
  expect(await working(credentials, old)).toEqual(Object.keys(credentials));
  expect((await old.admin.get('/audit?action=version.approve')).body.items).toMatchObject([
    { actor: { name: 'ops-1', kind: 'service', email: null, tenant: 'acme' }, token: null },
  ]);
  expect((await old.admin.get('/tenants/Old_Shop/services')).status).toBe(200);

  const session = browserAfter(
    old,
    await old.anonymous.post('/session', { email: 'alice@example.com', password }),
  );
  await session.put('/me/password', { currentPassword: password, newPassword: 'a new password' });
  expect(await working(credentials, old)).toEqual(['token', 'reset', 'invitation']);
  await old.admin.put(`/people/${alice}/admin`, { admin: false });
  expect(await working(credentials, old)).toEqual([]);

  await old.sql(`INSERT INTO "Membership" SELECT id, 'acme', 'ops' FROM "Account" WHERE name = 'Gone'`);
  expect((await old.withToken('gone').get('/me')).body.memberships).toEqual([]);
});
