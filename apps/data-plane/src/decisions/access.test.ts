import { createEngine } from '@weir/engine';
import { Fields, HttpRequest } from '@weir/http';
import { mayBeRebound } from './access';
import { CheckRoutes } from './check-routes';
import { send, startNode, statusesOf, stillLimiter, stopNodes, TOKEN } from './test/node';

afterEach(stopNodes);

describe('a peer', () => {
  // No socket is opened: the address is only a value. With no service, a check that is let in ends in 404.
  async function statusOf(peer, path, headers, token) {
    const engine = createEngine({ limiter: stillLimiter(), location: 'default', trustedProxies: [] });
    engine.configure([]);
    const routes = new CheckRoutes(
      engine,
      { ready: () => true, metrics: async () => '' },
      token,
      () => false,
    );
    const method = /check|charge/.test(path) ? 'POST' : 'GET';
    const route = routes.route(new HttpRequest(method, path, Fields.of(headers), peer));
    const body = Buffer.from('{"service":"shop","cost":1}');
    return (await (typeof route === 'function' ? route(body) : route)).status;
  }
  const paths = [
    '/v1/check',
    '/v1/charge',
    '/v1/auth/shop',
    '/v1/auth-request/shop',
    '/metrics',
    '/healthz',
    '/readyz',
  ];
  const statuses = (peer, headers, token) =>
    Promise.all(paths.map((path) => statusOf(peer, path, headers, token)));
  const letIn = [404, 404, 404, 404, 200, 200, 200];
  const healthOnly = [401, 401, 401, 401, 401, 200, 200];

  it.each(['127.0.0.1', '127.8.9.1', '::1', '::ffff:127.0.0.1'])('at %s needs no token', async (peer) => {
    expect(await statuses(peer, [], TOKEN)).toEqual(letIn);
  });

  it.each(['192.0.2.127', '::ffff:192.0.2.1', '2001:db8::1', '127::1', ''])(
    'at "%s" needs it',
    async (peer) => {
      expect(await statuses(peer, ['X-Forwarded-For', '127.0.0.1'], TOKEN)).toEqual(healthOnly);
      expect(await statuses(peer, ['X-Weir-Token', TOKEN], TOKEN)).toEqual(letIn);
    },
  );

  it.each(['', TOKEN.slice(0, -1), `${TOKEN}x`, TOKEN.toUpperCase()])(
    'is refused with "%s"',
    async (offered) => {
      expect(await statuses('192.0.2.1', ['X-Weir-Token', offered], TOKEN)).toEqual(healthOnly);
    },
  );

  it.each([undefined, ''])('gets only the health routes where the token is %j', async (token) => {
    expect(await statuses('192.0.2.1', ['X-Weir-Token', ''], token)).toEqual(healthOnly);
  });

  it('may send it as a bearer token for /metrics alone', async () => {
    expect(await statuses('192.0.2.1', ['Authorization', `Bearer ${TOKEN}`], TOKEN)).toEqual(
      healthOnly.with(4, 200),
    );
  });
});

describe('a web page on the same machine', () => {
  const quota = '{ service: shop, rules: [{ name: any, by: all, limit: 5/hour }] }';

  it('can neither spend nor refund', async () => {
    const { port, check, charge } = await startNode(quota);
    await check({ service: 'shop' });
    const origin = { origin: 'https://example.com', 'content-type': 'text/plain' };
    const rebound = { host: `example.com:${port}`, 'x-forwarded-uri': '/' };
    const attempts = [
      () => check({ service: 'shop' }, origin),
      () => charge({ service: 'shop', cost: -1 }, { origin: 'null' }),
      () => send(port, '/v1/auth/shop', { headers: { 'sec-fetch-site': 'cross-site' } }),
      () => send(port, '/v1/auth-request/shop', { method: 'OPTIONS', headers: origin }),
      () => send(port, '/v1/auth/shop', { headers: rebound }),
      () => send(port, '/metrics', { headers: rebound }),
    ];
    expect(await statusesOf(attempts, (attempt) => attempt())).toEqual([403, 403, 403, 403, 401, 401]);
    expect((await check({ service: 'shop', cost: 0 })).json.limits[0].remaining).toBe(4);
  });

  it('is served through a gateway', async () => {
    const { port } = await startNode(quota);
    const headers = { host: 'api.example.com', origin: 'https://example.com', 'x-forwarded-uri': '/' };
    expect((await send(port, '/v1/auth/shop', { headers })).status).toBe(200);
  });

  it.each([
    ['example.com:8081', true],
    ['localhost.example.com:8081', true],
    ['127.0.0.1.example.com:8081', true],
    ['LOCALHOST:8081', false],
    ['[::1]:8081', false],
    ['0.0.0.0:8081', false],
    ['weir', false],
    ['example.com:18081', false],
    [undefined, false],
  ])('may be behind the host %s: %s', (host, expected) => {
    expect(mayBeRebound(host, ':8081')).toBe(expected);
  });
});
