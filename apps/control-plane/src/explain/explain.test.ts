import { databaseText, useControlPlanes } from '../../test/fixtures';

const running = useControlPlanes();
const T = '/tenants/default';
const upstream = 'http://127.0.0.1:9000';
const until = '2999-01-01T00:00:00Z';
const shop = (limit) => ({
  service: 'shop',
  upstream,
  rules: [{ name: 'keys', by: 'apiKey', limit, overrides: [{ plans: ['pro'], limit: '99/s' }] }],
});

let plane;
beforeAll(async () => {
  [plane] = running.planes;
  await plane.publish(shop('1/s'));
  await plane.publish({
    service: 'admin',
    pathPrefix: '/admin',
    upstream,
    rules: [{ name: 'staff', by: 'ip', limit: '3/s' }],
  });
  await plane.publish({
    service: 'monthly',
    appliesTo: ['shop'],
    rules: [{ name: 'month', by: 'account', limit: '500/day' }],
  });
  await plane.admin.put(`${T}/callers`, {
    items: [
      { caller: 'apiKey:paid-key', account: 'acme' },
      { caller: 'account:acme', plan: 'Pro' },
      { caller: 'apiKey:banned-key', account: 'spam' },
    ],
  });
  for (const caller of ['account:spam', 'ip:203.0.113.0/24', 'ip:2001:db8::1']) {
    await plane.admin.post(`${T}/blocks`, { caller, reason: 'Abuse', until });
  }
});

const ask = (request, more = {}) =>
  plane.admin.post(`${T}/explain`, {
    request: { method: 'GET', url: '/', ...request },
    drafts: [shop('2/s')],
    ...more,
  });
const withKey = (key) => ({ headers: [['X-Api-Key', key]] });
const limitsOf = ({ body }) =>
  body.rules.flatMap(({ owner, name, counts }) => counts.map(({ limit }) => `${owner}/${name}: ${limit}`));

test('a draft stands in for the live version, beside the shared quotas that apply to it', async () => {
  expect(limitsOf(await ask({}))).toEqual(['shop/keys: 2 a second', 'monthly/month: 500 a day']);
  expect(limitsOf(await ask({}, { drafts: [] }))[0]).toBe('shop/keys: 1 a second');
});

test("a caller's record gives its account and plan, and a typed plan replaces only the plan", async () => {
  const paid = await ask(withKey('paid-key'));
  expect(limitsOf(paid)[0]).toBe('shop/keys: 99 a second');
  expect(paid.body.rules[1].counts[0].caller).toBe('account:acme');
  const onFree = await ask({ ...withKey('paid-key'), plan: 'free' });
  expect([limitsOf(onFree)[0], onFree.body.rules[1].counts[0].caller]).toEqual([
    'shop/keys: 2 a second',
    'account:acme',
  ]);
});

test.each([
  [withKey('banned-key'), true],
  [{ ip: '203.0.113.9' }, true],
  [{ ip: '2001:db8::ffff' }, true],
  [{ ip: '203.0.114.9' }, false],
])('%j is blocked: %s', async (request, blocked) => {
  const answer = await ask(request);
  expect([answer.body.blocked, limitsOf(answer).length]).toEqual([blocked, blocked ? 0 : 2]);
});

test("another service's prefix takes the request from the draft", async () => {
  expect(limitsOf(await ask({ url: '/admin/users' }))).toEqual(['admin/staff: 3 a second']);
  expect((await ask({ url: '/admin/users' }, { service: 'shop' })).body.notRouted).toBe(
    'the service admin takes this host and path',
  );
});

test('a path that servers read in two ways meets the rules of both services', async () => {
  expect(limitsOf(await ask({ url: '/admin%2Fusers' }))).toEqual([
    'admin/staff: 3 a second',
    'shop/keys: 2 a second',
    'monthly/month: 500 a day',
  ]);
});

test("another tenant sees none of this tenant's services or records", async () => {
  await plane.admin.post('/tenants', { name: 'other' });
  const viewer = await plane.as('viewer', 'other');
  const request = { method: 'GET', url: '/admin', ...withKey('paid-key') };
  expect((await viewer.post('/tenants/other/explain', { request })).status).toBe(422);
  expect(limitsOf(await viewer.post('/tenants/other/explain', { request, drafts: [shop('2/s')] }))).toEqual([
    'shop/keys: 2 a second',
  ]);
});

test.each([
  [{ ip: 'nowhere' }, {}, 400],
  [{}, { drafts: [shop('lots')] }, 422],
  [{}, { drafts: [shop('1/s'), shop('2/s')] }, 400],
  [{}, { service: 'typo' }, 404],
])('%j with %j is a %i', async (request, more, status) => {
  expect((await ask(request, more)).status).toBe(status);
});

test('a typed key is not shown, logged or stored', async () => {
  const { body } = await ask(withKey('typed-secret'));
  expect(JSON.stringify(body) + plane.logLines.join() + (await databaseText(plane))).not.toContain(
    'typed-secret',
  );
});

test('a host that was given to a tenant leads only to its services', async () => {
  await plane.admin.post('/tenants', { name: 'payments', hosts: ['pay.example.com'] });
  const request = { method: 'GET', url: 'https://PAY.example.com:8443/' };
  const foreign = 'the host belongs to another service or tenant';
  const on = (host) => ({ drafts: [{ ...shop('2/s'), hosts: [host] }] });
  expect((await ask(request, { drafts: [] })).body.code).toBe('no-route');
  expect((await ask(request)).body.notRouted).toBe(foreign);
  expect((await ask(request, on('pay.example.com'))).body.notRouted).toBe(foreign);

  const askPayments = (host) =>
    plane.admin.post('/tenants/payments/explain', {
      request: { method: 'GET', url: `http://${host}/` },
      ...on(host),
    });
  expect((await askPayments('pay.example.com')).body.notRouted).toBeFalsy();
  expect((await askPayments('not-given.example.com')).body.notRouted).toBe(foreign);
});
