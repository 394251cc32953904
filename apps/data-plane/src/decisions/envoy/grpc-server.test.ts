import { status } from '@grpc/grpc-js';
import { waitFor } from '@weir/testing';
import { callEnvoyService as call, entries, withHits } from '../test/envoy-client';
import { gatedLimiter, inTurn, startNode, stopNodes, TOKEN } from '../test/node';

afterEach(stopNodes);

const shop = `
service: shop
rules:
  - { name: users, by: user, limit: 10/hour }
  - { name: orders, match: { methods: [POST], path: /orders }, by: ip, limit: 1/5min }
  - { name: regions, by: ["attribute:region", "header:x-org"], limit: 7/7days }
  - { name: words, by: apiKey, limit: 1000/day, unit: tokens }
  - { name: slow, by: "attribute:queue", limit: 5/s, algorithm: leaky-bucket }
`;
const alice = { user: 'alice' };
const order = { remote_address: '203.0.113.9', method: 'POST', path: '/orders?a=1' };
const about = (...descriptors) => ({
  domain: 'shop',
  descriptors: descriptors.map((fields) => ({ entries: entries(fields) })),
});
const remainingOf = ({ statuses }) => statuses[0].limitRemaining;
const headersOf = (response) =>
  Object.fromEntries(response.responseHeadersToAdd.map(({ key, value }) => [key, value]));

it('gives a status for each descriptor, in order', async () => {
  const response = await call(await startNode(shop), about(alice, { unknown: 'x' }, order));
  expect(response).toMatchObject({
    overallCode: 'OK',
    statuses: [
      {
        code: 'OK',
        currentLimit: { name: 'users', requestsPerUnit: 10, unit: 'HOUR' },
        limitRemaining: 9,
        durationUntilReset: { seconds: 360, nanos: 0 },
      },
      { code: 'OK', currentLimit: null },
      { code: 'OK', currentLimit: { name: 'orders', unit: 'UNKNOWN' }, limitRemaining: 0 },
    ],
  });
  expect(headersOf(response)).toMatchObject({
    'ratelimit-policy': '"users";q=10;w=3600, "orders";q=1;w=300',
    'x-ratelimit-remaining': '0',
  });
});

it('fails its descriptors together, and then spends nothing', async () => {
  const node = await startNode(shop);
  await call(node, about(order));
  const refused = await call(node, about(alice, order));
  expect(refused).toMatchObject({
    overallCode: 'OVER_LIMIT',
    statuses: [{ code: 'OK' }, { code: 'OVER_LIMIT' }],
  });
  expect(headersOf(refused)).toMatchObject({
    'retry-after': '300',
    'content-type': 'application/problem+json',
  });
  expect(JSON.parse(refused.rawBody)['violated-policies']).toEqual(['orders']);
  expect(remainingOf(await call(node, about(alice)))).toBe(9);
});

it('charges a count once, however many descriptors meet it', async () => {
  const response = await call(await startNode(shop), about(alice, { ...alice, path: '/' }));
  expect(response.statuses.map(({ limitRemaining }) => limitRemaining)).toEqual([9, 9]);
  expect(headersOf(response).ratelimit).toBe('"users";r=9;t=360');
});

it('shares attributes and headers with the JSON check', async () => {
  const node = await startNode(shop);
  await node.check({ service: 'shop', attributes: { region: 'é' }, headers: { 'x-org': 'acme' } });
  expect(remainingOf(await call(node, about({ region: 'é', 'header:X-Org': 'acme' })))).toBe(5);
});

it("takes the cost from the descriptor, else the call's, and tells zero from none", async () => {
  const node = await startNode(shop);
  const callHitsOfFive = Buffer.from([0x18, 5]);
  const requests = [
    { ...about(alice), hitsAddend: 0 },
    { ...about(alice), hitsAddend: 3 },
    Buffer.concat([withHits('shop', { fields: alice, hits: 0 }), callHitsOfFive]),
    Buffer.concat([withHits('shop', { fields: alice, hits: 2 }), callHitsOfFive]),
    withHits('shop', { fields: alice, hits: 3, refund: true }),
    withHits('shop', { fields: alice, refund: true }),
  ];
  expect((await inTurn(requests, (request) => call(node, request))).map(remainingOf)).toEqual([
    9, 6, 6, 4, 7, 8,
  ]);
});

it('refuses a cost too large for a number, with no wait to offer', async () => {
  const response = await call(await startNode(shop), withHits('shop', { fields: alice, hits: 2 ** 63 }));
  expect(response.overallCode).toBe('OVER_LIMIT');
  expect(headersOf(response)).not.toHaveProperty('retry-after');
});

it('records the hits of a descriptor that names a unit, into debt', async () => {
  const node = await startNode(shop);
  const fields = { api_key: 'key', weir_unit: 'tokens' };
  const requests = [
    withHits('shop', { fields, hits: 4000 }),
    about({ api_key: 'key' }),
    withHits('shop', { fields, hits: 3500, refund: true }),
    about({ api_key: 'key' }),
  ];
  const responses = await inTurn(requests, (request) => call(node, request));
  expect(responses.map(({ overallCode }) => overallCode)).toEqual(['OK', 'OVER_LIMIT', 'OK', 'OK']);
  expect(remainingOf(responses[3])).toBe(500);
});

it("keeps to the rule's limit where a descriptor brings its own, and says so once", async () => {
  const node = await startNode(shop);
  const limit = { requestsPerUnit: 1000, unit: 'SECOND' };
  const request = { domain: 'shop', descriptors: [{ entries: entries(alice), limit }] };
  expect((await inTurn([1, 2], () => call(node, request))).map(remainingOf)).toEqual([9, 8]);
  expect(node.logged).toEqual([expect.stringContaining('ignores')]);
});

it('turns a blocked caller away', async () => {
  const node = await startNode(shop);
  node.block('user:alice');
  const response = await call(node, about(order, alice));
  expect([response.overallCode, JSON.parse(response.rawBody).detail]).toEqual([
    'OVER_LIMIT',
    'This caller is blocked.',
  ]);
});

it('holds an answer for as long as a leaky bucket says', async () => {
  const node = await startNode(shop);
  await call(node, about({ queue: 'a' }));
  const start = performance.now();
  await call(node, about({ queue: 'a' }));
  expect(performance.now() - start).toBeGreaterThan(190);
});

it.each([
  ['an unknown domain', { ...about(alice), domain: 'nöthing\n' }, status.NOT_FOUND],
  ['no domain', { ...about(alice), domain: '' }, status.INVALID_ARGUMENT],
  ['no descriptor', about(), status.INVALID_ARGUMENT],
  ['no entry', about({}), status.INVALID_ARGUMENT],
  ['an empty key', about({ '': 'x' }), status.INVALID_ARGUMENT],
  ['1,001 descriptors', about(...Array(1001).fill(alice)), status.INVALID_ARGUMENT],
  ['bytes that are no message', Buffer.from([0x12, 0x7f, 0x01]), status.INVALID_ARGUMENT],
  ['a message over 1 MB', about({ user: 'x'.repeat(1_100_000) }), status.RESOURCE_EXHAUSTED],
])('refuses %s and carries on', async (_, request, code) => {
  const node = await startNode(shop);
  await expect(call(node, request)).rejects.toMatchObject({ code });
  expect(remainingOf(await call(node, about(alice)))).toBe(9);
});

it('asks a peer beyond loopback for the token', async () => {
  const node = await startNode(shop);
  // The connection stays on loopback; only the address that it reports changes.
  node.grpc.server.prependListener('connection', (socket) =>
    Object.defineProperty(socket, 'remoteAddress', { value: '192.0.2.1' }),
  );
  for (const metadata of [{}, { 'x-weir-token': 'wrong' }]) {
    await expect(call(node, about(alice), { metadata })).rejects.toMatchObject({
      code: status.UNAUTHENTICATED,
    });
  }
  expect(remainingOf(await call(node, about(alice), { metadata: { 'x-weir-token': TOKEN } }))).toBe(9);
});

it("gives the store less time than the call's deadline", async () => {
  const gate = gatedLimiter();
  gate.open();
  const node = await startNode(shop, { limiter: gate.limiter });
  await call(node, about(alice));
  await call(node, about(alice), { deadline: Date.now() + 100_000 });
  expect(gate.timeouts[0]).toBeUndefined();
  expect(gate.timeouts[1]).toBeLessThan(76_000);
  expect(gate.timeouts[1]).toBeGreaterThan(10_000);
});

it('sheds calls past its bound, and answers the accepted ones while it drains', async () => {
  const gate = gatedLimiter();
  const node = await startNode(shop, { limiter: gate.limiter, maxWaiting: 1 });
  const held = call(node, about(alice));
  await waitFor('the call to wait', () => gate.timeouts.length === 1);
  await expect(call(node, about(alice))).rejects.toThrow('overloaded');
  const drained = node.grpc.drain(new AbortController().signal);
  gate.open();
  expect((await held).overallCode).toBe('OK');
  await drained;
});

it('cuts the calls that outlast the drain', async () => {
  const gate = gatedLimiter();
  const node = await startNode(shop, { limiter: gate.limiter });
  const held = call(node, about(alice)).catch(({ code }) => code);
  await waitFor('the call to wait', () => gate.timeouts.length === 1);
  await node.grpc.drain(AbortSignal.timeout(10));
  expect([status.UNAVAILABLE, status.CANCELLED]).toContain(await held);
});

it('is unavailable, and not ignorant of the service, before its first config', async () => {
  await expect(call(await startNode(''), about(alice))).rejects.toMatchObject({ code: status.UNAVAILABLE });
});
