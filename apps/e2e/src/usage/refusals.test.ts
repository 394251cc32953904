import { fingerprint, formatCaller } from '@weir/policy';
import { waitFor } from '@weir/testing';
import { ADMIN_TOKEN, Lab, runWeir } from '../harness';

const lab = new Lab();
let plane, api, node, upstream;
beforeAll(async () => {
  const [postgres, redis] = await Promise.all([lab.postgres(), lab.redis()]);
  upstream = await lab.upstream();
  plane = await lab.controlPlane({ REDIS_URL: redis.url, DATABASE_URL: await postgres.createDatabase() });
  api = plane.api;
  const service = (name, rules) => ({
    service: name,
    pathPrefix: `/${name}`,
    upstream: upstream.url,
    identity: { user: { header: 'x-user' } },
    rules,
  });
  await api.publish(
    service('shops', [
      { name: 'pair', match: { path: '/shops/{shop}' }, by: ['user', 'param:shop'], limit: '2/hour' },
    ]),
  );
  await api.publish(
    service('keys', [
      {
        name: 'key',
        by: 'apiKey',
        limit: '10/hour',
        overrides: [{ plans: ['pro'], limit: [{ rate: '600/5min', burst: 50 }, '900/30 days'] }],
      },
      { name: 'net', by: 'ip', limit: '2/hour' },
    ]),
  );
  await api.publish({
    service: 'plan',
    appliesTo: ['keys'],
    rules: [{ name: 'monthly', by: 'account', limit: '100/30days' }],
  });
  await api.must('PUT', `${T}/callers`, {
    items: [
      { caller: 'apiKey:k-pro', account: 'acme' },
      { caller: 'account:acme', plan: 'pro' },
    ],
  });
  node = await lab.dataPlane({
    REDIS_URL: redis.url,
    WEIR_TRUSTED_PROXIES: '127.0.0.1',
    WEIR_DECISION_LOG: 'refused',
  });
});
afterAll(() => lab.close());

const T = '/tenants/default';
const keyName = (key) => `apiKey:${fingerprint(key)}`;
const send = (path, headers) => fetch(node.proxyUrl + path, { headers });
const find = async (text) => (await api.must('POST', `${T}/look-up/search`, { text })).items;
const left = ({ locations }) =>
  locations[0].limits.map(({ rule, relation, remaining }) => `${rule} ${relation} ${remaining}`);

/** Sends requests until one is refused, and gives that one's id once it is stored. */
async function refuse(path, headers) {
  const answer = await waitFor('a refusal', async () => {
    const sent = await send(path, headers);
    return sent.status !== 200 && sent;
  });
  const id = answer.headers.get('x-weir-refusal-id');
  await waitFor('its record', async () => (await api.call('GET', `${T}/refusals/${id}`)).body.id === id);
  return id;
}

test('a combined count is found by one of its parts, and reset', async () => {
  const alice = { 'x-user': 'alice' };
  await send('/shops/blue', alice);
  await refuse('/shops/red', alice);
  const allowance = `${T}/services/shops/allowance`;
  await waitFor(
    'the top callers',
    async () => left(await api.must('GET', `${allowance}?caller=user:alice`)).length === 2,
  );
  expect(left(await api.must('GET', `${allowance}?caller=user:alice`))).toEqual(['pair own 0', 'pair own 1']);
  expect(left(await api.must('POST', `${allowance}/reset`, { caller: 'user:alice' }))).toEqual([
    'pair own 2',
    'pair own 2',
  ]);
  await waitFor('alice to get through', async () => (await send('/shops/red', alice)).status === 200);
});

test('a count by a secret path segment is named, and reached with its value', async () => {
  const [bob, secret] = [{ 'x-user': 'bob' }, '0b9f6c1e-7d0a-4c55-9a53-1f2e3d4c5b6a'];
  await refuse(`/shops/${secret}`, bob);
  const body = { caller: 'user:bob' };
  expect((await api.must('POST', `${T}/look-up`, body)).unreadable).toMatchObject([{ rule: 'pair' }]);
  expect(await api.call('POST', `${T}/services/shops/allowance/reset`, body)).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining('`values`') },
  });
  const reset = await api.must('POST', `${T}/services/shops/allowance/reset`, { ...body, values: [secret] });
  expect(left(reset)).toEqual(['pair own 2']);
  const stored = [reset, await api.must('GET', `${T}/refusals`), await api.must('GET', '/audit')];
  expect(JSON.stringify(stored)).not.toContain(secret);
});

test("a key shows the address rule that refused it, and its reset leaves what it shares unless that's asked for", async () => {
  const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
  const traceparent = `00-${trace}-00f067aa0ba902b7-01`;
  const id = await refuse('/keys', {
    'x-api-key': 'k-pro',
    'x-forwarded-for': '203.0.113.9',
    'x-request-id': 'req-7',
    traceparent,
  });
  const caller = keyName('k-pro');
  for (const text of [id, `X-Weir-Refusal-Id: ${id}`, 'req-7', trace, traceparent])
    expect(await find(text)).toEqual([{ caller, refusalId: id }]);
  for (const text of ['k-pro', 'Bearer k-pro', formatCaller(caller), caller.slice(14, 22)])
    expect(await find(text)).toEqual([{ caller }]);
  expect([await find('acme'), await find('203.0.113.9'), await find('nobody')]).toEqual([
    [{ caller: 'account:acme' }],
    [{ caller: 'ip:203.0.113.9' }],
    [],
  ]);
  expect(node.process.output).toContain(`"refusalId":"${id}"`);
  expect(node.process.output + plane.process.output).not.toContain('k-pro');

  const profile = await api.must('POST', `${T}/look-up`, { caller });
  expect(profile).toMatchObject({ plan: 'pro', account: 'acme', blocks: [] });
  expect(left(profile).slice(1)).toEqual(['key own 898', 'net shared 0', 'monthly account 98']);
  expect(profile.locations[0].limits[0].newOverride).toEqual({
    value: fingerprint('k-pro'),
    limit: [{ rate: '600/5 minutes', burst: 50 }, '900/30 days'],
    exists: false,
  });

  const reset = async (more) =>
    left(await api.must('POST', `${T}/look-up/reset`, { caller, ...more })).slice(1);
  expect(await reset()).toEqual(['key own 900', 'net shared 0', 'monthly account 98']);
  const counts = [{ owner: 'plan', rule: 'monthly', caller: 'account:acme' }];
  expect(await reset({ counts })).toEqual(['key own 900', 'net shared 0', 'monthly account 100']);
  expect((await api.must('GET', '/audit?action=caller.reset&limit=2')).items).toMatchObject([
    { subject: caller, service: 'plan', comment: 'plan/monthly for account:acme', after: { reset: counts } },
    { subject: caller, service: 'keys', comment: `keys/key for ${formatCaller(caller)}` },
  ]);
  const another = [{ ...counts[0], caller: 'account:another' }];
  expect((await api.call('POST', `${T}/look-up/reset`, { caller, counts: another })).status).toBe(409);
});

test('a caller shows the blocks that cover it, and a shortened fingerprint is completed or refused', async () => {
  const until = new Date(Date.now() + 3_600_000).toISOString();
  const block = (caller) => api.call('POST', `${T}/blocks`, { caller, reason: 'Abuse', until });
  await block('198.51.100.0/24');
  await waitFor(
    'the block',
    async () => (await send('/keys', { 'x-forwarded-for': '198.51.100.1' })).status === 403,
  );
  await refuse('/keys', { 'x-api-key': 'k-inside', 'x-forwarded-for': '198.51.100.7' });
  const blocksOf = async (caller) =>
    (await api.must('POST', `${T}/look-up`, { caller })).blocks.map((each) => each.caller);
  for (const caller of ['ip:198.51.100.200', 'apiKey:k-inside'])
    expect(await blocksOf(caller)).toEqual(['ip:198.51.100.0/24']);
  expect(await blocksOf('ip:198.51.0.0/16')).toEqual([]);

  const shortened = formatCaller(keyName('k-inside'));
  const refused = { status: 400, body: { errors: [{ message: expect.stringContaining('shortened') }] } };
  expect(await block(shortened)).toMatchObject(refused);
  expect(await api.call('PUT', `${T}/callers`, { items: [{ caller: shortened }] })).toMatchObject(refused);
  expect(
    await api.call('GET', `${T}/services/keys/allowance?caller=${encodeURIComponent(shortened)}`),
  ).toMatchObject(refused);
  const weir = (caller) =>
    runWeir(['block', caller, '--reason', 'Abuse', '--for', '1h'], {
      WEIR_URL: plane.url,
      WEIR_TOKEN: ADMIN_TOKEN,
    });
  expect(await weir('apiKey:sha256:00000000…')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no known caller'),
  });
  expect((await weir(shortened)).code).toBe(0);
  expect(await blocksOf('apiKey:k-inside')).toContain(keyName('k-inside'));
});

test("another tenant, and a role that reads only records, find none of a tenant's refusals", async () => {
  const id = await refuse('/shops/green', { 'x-user': 'carol' });
  await api.must('POST', '/tenants', { name: 'other' });
  const { token } = await api.must('POST', '/tokens', {
    name: 'billing',
    role: 'billing',
    tenant: 'default',
  });
  for (const text of [id, 'carol']) {
    expect(await find(text)).toHaveLength(1);
    expect((await api.must('POST', '/tenants/other/look-up/search', { text })).items).toEqual([]);
    expect((await api.as(token).must('POST', `${T}/look-up/search`, { text })).items).toEqual([]);
  }
  expect((await api.call('GET', `/tenants/other/refusals/${id}`)).status).toBe(404);
  expect([
    await api.must('GET', '/tenants/other/refusals'),
    await api.must('GET', '/tenants/other/traffic'),
  ]).toMatchObject([{ items: [] }, { items: [] }]);
});
