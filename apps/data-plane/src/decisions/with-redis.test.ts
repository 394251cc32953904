import { status } from '@grpc/grpc-js';
import { createRedisLimiter } from '@weir/limiter';
import { startRedis } from '@weir/testing';
import { pino } from 'pino';
import { behindNginx } from './test/gateways';
import { callEnvoyService, entries } from './test/envoy-client';
import { send, startNode, stopNodes } from './test/node';

const shop = `
service: shop
rules:
  - { name: each, match: { path: /orders }, by: user, limit: 2/hour }
  - { name: everybody, match: { path: /orders }, by: all, limit: 5/hour }
  - { name: strict, match: { path: /pay }, by: ip, limit: 4/hour, onStoreFailure: deny }
`;
const ip = '127.0.0.1';
const forwarded = { headers: { 'x-forwarded-uri': '/pay' } };
const descriptor = (fields) => ({ domain: 'shop', descriptors: [{ entries: entries(fields) }] });

let redis;
const cleanups = [];

beforeEach(async () => {
  redis = await startRedis();
});

afterEach(async () => {
  await stopNodes();
  redis.thaw();
  for (const cleanup of cleanups.splice(0)) await cleanup();
  await redis.stop();
});

function nodeOnRedis(storeTimeoutMs = 600_000) {
  const limiter = createRedisLimiter({ url: redis.url, storeTimeoutMs, log: pino({ level: 'silent' }) });
  cleanups.push(() => limiter.close());
  return startNode(shop, { limiter });
}

async function nginxBefore(node) {
  const nginx = await behindNginx(node);
  cleanups.push(() => nginx.stop());
  return nginx;
}

it('keeps one count over two nodes and every way in', async () => {
  const [one, other] = [await nodeOnRedis(), await nodeOnRedis()];
  const nginx = await nginxBefore(other);
  const remaining = [
    (await one.check({ service: 'shop', path: '/pay', ip })).json.limits[0].remaining,
    (await send(nginx.port, '/pay')).headers['x-ratelimit-remaining'],
    (await send(one.port, '/v1/auth/shop', forwarded)).headers['x-ratelimit-remaining'],
    (await callEnvoyService(other, descriptor({ remote_address: ip, path: '/pay' }))).statuses[0]
      .limitRemaining,
  ];
  expect(remaining.map(Number)).toEqual([3, 2, 1, 0]);
  expect((await send(nginx.port, '/pay')).status).toBe(429);
});

it('decides a batch as if its checks had come one after another', async () => {
  const { check } = await nodeOnRedis();
  const { json } = await check([...'AAAABBCC'].map((user) => ({ service: 'shop', path: '/orders', user })));
  expect(json.map(({ allowed }) => Number(allowed))).toEqual([1, 1, 0, 0, 1, 1, 1, 0]);
  expect(json.map(({ limits }) => limits[1].remaining)).toEqual([4, 3, 3, 3, 2, 1, 0, 0]);
});

it('calls a `deny` outage a 503 at every way in, never a 429', async () => {
  await redis.kill();
  const node = await nodeOnRedis(50);
  const nginx = await nginxBefore(node);
  const pay = { service: 'shop', path: '/pay' };
  const outage = { allowed: false, outcome: 'unavailable', retryAfterMs: null };

  expect(await node.check(pay)).toMatchObject({ status: 503, json: outage });
  expect(await node.check([pay, { service: 'shop', path: '/orders' }])).toMatchObject({
    status: 200,
    json: [outage, { allowed: true }],
  });
  expect((await send(node.port, '/v1/auth/shop', forwarded)).status).toBe(503);
  expect(await send(nginx.port, '/pay')).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  await expect(
    callEnvoyService(node, descriptor({ remote_address: ip, path: '/pay' })),
  ).rejects.toMatchObject({
    code: status.UNAVAILABLE,
    details: 'The rate limiter is unavailable.',
  });
});
