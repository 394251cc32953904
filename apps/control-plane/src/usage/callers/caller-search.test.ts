import { fingerprint } from '@weir/policy';
import { databaseText, quota, useControlPlanes } from '../../../test/fixtures';

const running = useControlPlanes();
let plane;
beforeAll(async () => {
  [plane] = running.planes;
  await plane.admin.post('/tenants', { name: 'acme' });
  await plane.publish(quota('shop', '5/min', { identity: { apiKey: { header: 'authorization' } } }));
  await plane.publish(quota('shop'), 'acme');
});

const keyName = (key) => `apiKey:${fingerprint(key)}`;
const search = async (text, tenant = 'default') =>
  (await plane.admin.post(`/tenants/${tenant}/look-up/search`, { text })).body;

test.each([
  ['default', 'token k2', 'Token k2'],
  ['default', 'Authorization: TOKEN  k2', 'Token k2'],
  ['acme', 'X-API-Key: k2', 'k2'],
  ['acme', '"k2",', 'k2'],
  ['acme', '“k2”', 'k2'],
  ['acme', 'Authorization: Bearer k2', 'k2'],
])('in %s, the quiet key "%s" is offered as nodes count it', async (tenant, text, counted) => {
  expect(await search(text, tenant)).toEqual({ items: [], asKey: keyName(counted) });
});

test('a key is found by its record in any spelling, and is kept nowhere', async () => {
  await plane.admin.put('/tenants/default/callers', {
    items: [{ caller: 'apiKey:token k3-secret', plan: 'pro' }],
  });
  for (const text of ['Token k3-secret', 'token k3-secret', 'apiKey:TOKEN k3-secret'])
    expect(await search(text)).toEqual({ items: [{ caller: keyName('token k3-secret') }] });
  expect((await databaseText(plane)) + plane.logLines.join()).not.toContain('k3-secret');
});

test.each(['sha256:00000000…', '00000000…'])('%s is not taken for a key', async (text) => {
  expect(await search(text)).toEqual({ items: [] });
});
