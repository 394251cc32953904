import { behindNginx } from './test/gateways';
import { callEnvoyService, withHits } from './test/envoy-client';
import { inTurn, send, startNode, stopNodes } from './test/node';

afterEach(stopNodes);

const quota = (rules, fields = {}) => JSON.stringify({ service: 'shop', rules, ...fields });
const namesIn = (header) => [...header.matchAll(/"([\w.-]+)";[qr]=/g)].map(([, name]) => name);
const ask = (node) => send(node.port, '/v1/auth/shop');

it("lists the five tightest limits, in the document's order", async () => {
  const amounts = [70, 20, 90, 10, 60, 30, 80, 50];
  const node = await startNode(quota(amounts.map((n) => ({ name: `r${n}`, by: 'all', limit: `${n}/hour` }))));
  const { headers } = await ask(node);
  expect(namesIn(headers.ratelimit)).toEqual(['r20', 'r10', 'r60', 'r30', 'r50']);
  expect(namesIn(headers['ratelimit-policy'])).toEqual(namesIn(headers.ratelimit));
  expect(headers['x-ratelimit-remaining']).toBe('9');
});

it('lists the limit that refused, though others have less left, and the one with the longest wait', async () => {
  const others = (limit) => [...Array(30).keys()].map((n) => ({ name: `r${n}`, by: 'all', limit }));
  const costly = { name: 'costly', by: 'all', limit: '150/day', cost: 100 };
  for (const limit of ['5/hour', '1/hour']) {
    const node = await startNode(quota([...others(limit), costly]));
    const [, { status, headers, json }] = await inTurn([1, 2], () => ask(node));
    expect([status, headers['retry-after']]).toEqual([429, '28800']);
    expect(namesIn(headers.ratelimit)).toEqual(['r0', 'r1', 'r2', 'r3', 'costly']);
    expect(json['violated-policies']).toContain('costly');
    expect(json['violated-policies']).toHaveLength(limit === '1/hour' ? 20 : 1);
  }
});

it('passes nginx, and bounds every answer, with 5,000 rules and the longest names, units and origins', async () => {
  const name = (n) => `${n}`.padEnd(100, '-');
  const limit = '999999999/2678399s';
  const rules = [...Array(4995).keys()].map((n) => ({ name: name(n), by: 'all', limit }));
  const metered = [...Array(5).keys()].map((n) => ({
    name: name(`unit${n}`),
    by: 'all',
    limit: ['99999999/2678398s', '99999999/2678399s'],
    unit: n === 0 ? '"'.repeat(8000) : '"'.repeat(64) + '€'.repeat(2000),
  }));
  const origins = [292, 7000].map((length) => `https://${'a'.repeat(length)}`);
  const node = await startNode(quota([...rules, ...metered], { corsOrigins: origins }));
  const nginx = await behindNginx(node);
  try {
    const allowed = await send(nginx.port, '/');
    expect([allowed.status, namesIn(allowed.headers.ratelimit).length]).toEqual([200, 5]);
    const costs = Object.fromEntries(metered.map(({ unit }) => [unit, 999_999_999]));
    await node.charge({ service: 'shop', costs });
    const refused = await inTurn(origins, (origin) => send(nginx.port, '/', { headers: { origin } }));
    expect(refused.map(({ status, headers }) => [status, headers['access-control-allow-origin']])).toEqual([
      [429, origins[0]],
      [429, undefined],
    ]);
  } finally {
    await nginx.stop();
  }

  const { headers } = await send(node.port, '/v1/auth/shop', { headers: { origin: origins[0] } });
  expect(Object.entries(headers).flat().join('\r\n').length).toBeLessThan(3072);
  const { json } = await node.check({ service: 'shop' });
  expect([json.limits.length, json.omittedLimits]).toEqual([20, 4985]);
  expect(json.limits.filter(({ remaining }) => remaining === 0)).toHaveLength(10);
  const response = await callEnvoyService(node, withHits('shop', { fields: { path: '/' } }));
  expect(JSON.stringify(response.responseHeadersToAdd).length).toBeLessThan(4096);
  expect(JSON.parse(response.rawBody)['violated-policies']).toHaveLength(10);
});

it("names a metered rule's unit in a vendor parameter, unless the draft knows it", async () => {
  const rules = ['tokens', 'content-bytes'].map((unit) => ({ name: unit, by: 'all', limit: '9/s', unit }));
  expect((await ask(await startNode(quota(rules)))).headers['ratelimit-policy']).toBe(
    '"tokens";q=9;weir-unit="tokens";w=1, "content-bytes";q=9;qu="content-bytes";w=1',
  );
});
