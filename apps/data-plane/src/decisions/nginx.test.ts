import { behindNginx } from './test/gateways';
import { inTurn, send, startNode, statusesOf, stopNodes } from './test/node';

const shop = `
service: shop
corsOrigins: [https://app.example.com]
identity: { user: { header: x-user-id } }
rules:
  - { name: orders, match: { methods: [POST], path: /orders }, by: ip, limit: 2/hour }
  - { name: users, match: { path: /users }, by: user, limit: 1/hour }
  - { name: pages, match: { path: /pages/* }, by: ip, limit: 5/hour }
  - { name: graphql, match: { path: /graphql/* }, by: ip, limit: 1/hour }
`;
const ownLocations = `
  location /pages/ { try_files /nothing /application; }
  location /private { deny all; }
  location / {`;

let node, nginx;

beforeEach(async () => {
  node = await startNode(shop);
  nginx = await behindNginx(node, (config) => config.replace('location / {', ownLocations));
});

afterEach(async () => {
  await nginx.stop();
  await stopNodes();
});

const order = (headers, path = '/orders') =>
  send(nginx.port, path, { method: 'POST', headers, body: 'one tea' });

it('passes requests with their bodies, then answers 429 with the headers', async () => {
  const [first, , third] = await inTurn([1, 2, 3], () => order({ origin: 'https://app.example.com' }));
  expect(first).toMatchObject({
    status: 200,
    text: 'from the application',
    headers: { ratelimit: '"orders";r=1;t=1800', 'x-ratelimit-limit': '2' },
  });
  expect(third).toMatchObject({
    status: 429,
    headers: {
      'retry-after': '1800',
      'ratelimit-policy': '"orders";q=2;w=3600',
      'x-ratelimit-remaining': '0',
      'x-ratelimit-reset': '1800',
      'access-control-allow-origin': 'https://app.example.com',
    },
  });
  expect(nginx.received).toEqual(['one tea', 'one tea']);
});

it('lets no client choose its address, method, path or user', async () => {
  const forged = (n) => ({
    'x-forwarded-for': `192.0.2.${n}`,
    'x-forwarded-method': 'GET',
    'x-forwarded-uri': '/free',
    'x-user-id': `user-${n}`,
  });
  const paths = ['/orders', '//Orders/', '/x/../%6Frders', '/users', '/users'];
  expect(await statusesOf(paths.entries(), ([n, path]) => order(forged(n), path))).toEqual([
    200, 200, 429, 200, 429,
  ]);
});

it('counts a path with dot segments where it was sent, since nginx forwards it so', async () => {
  const paths = ['/graphql/../x', '/graphql/%2e%2E/x', '/graphql/a/../../x'];
  const statuses = await statusesOf(paths, (path) => send(nginx.port, path));
  expect([statuses, nginx.targets]).toEqual([[200, 429, 429], ['/graphql/../x']]);
});

it("keeps a block's 403, nginx's own and the application's from becoming a 429", async () => {
  const paths = ['/private', '/?status=403', '/?status=500'];
  expect(await statusesOf(paths, (path) => send(nginx.port, path))).toEqual([403, 403, 500]);
  node.block('ip:127.0.0.1');
  expect((await order()).status).toBe(403);
  expect(nginx.received).toHaveLength(2);
});

it('counts a request once through an internal redirect', async () => {
  const answers = await inTurn([1, 2], () => send(nginx.port, '/pages/a'));
  expect(answers.map(({ headers }) => headers['x-ratelimit-remaining'])).toEqual(['4', '3']);
});

it('keeps one connection to Weir through passes and refusals', async () => {
  let connections = 0;
  node.http.server.on('connection', () => connections++);
  expect(await statusesOf([1, 2, 3, 4, 5], () => order())).toEqual([200, 200, 429, 429, 429]);
  expect(connections).toBe(1);
});

it('takes as large a head as nginx does', async () => {
  const headers = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, 'x'.repeat(7000)]));
  expect((await order(headers)).headers['x-ratelimit-remaining']).toBe('1');
});

it('answers 500 while Weir is down, or lets requests through with the two lines that the docs give', async () => {
  const lenient = await behindNginx(node, (config) =>
    config.replace(
      'location = /_weir {',
      'location @weir_down { return 204; } location = /_weir { error_page 502 504 = @weir_down;',
    ),
  );
  await stopNodes();
  const statuses = await statusesOf([nginx, lenient], ({ port }) => send(port, '/')).finally(lenient.stop);
  expect(statuses).toEqual([500, 200]);
});
