import { readdirSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { behindCaddy, behindNginx, deployFile } from './test/gateways';
import { inTurn, send, startNode, statusesOf, stopNodes } from './test/node';

const shop = `
service: shop
identity: { user: { header: x-user-id } }
rules:
  - { name: orders, match: { methods: [POST], path: /orders }, by: ip, limit: 1/hour }
  - { name: users, match: { path: /users }, by: user, limit: 1/hour }
  - { name: hosts, match: { path: /hosts }, by: "header:host", limit: 1/hour }
`;

let gateway;
afterEach(async () => {
  await gateway?.stop();
  gateway = undefined;
  await stopNodes();
});

const post = (path, headers = {}) => send(gateway.port, path, { method: 'POST', headers, body: 'one tea' });
const orderFrom = (forwardedFor) => post('/orders', { 'x-forwarded-for': forwardedFor });
/** The test itself plays the load balancer. */
const trustLoopback = (config) => config.replace('192.0.2.0/24', '127.0.0.1');

describe.each([
  ['nginx', behindNginx, []],
  ['Caddy', behindCaddy, ['127.0.0.1']],
])('%s', (_, behind, trustedProxies) => {
  it('as shipped, trusts nobody to name the client', async () => {
    gateway = await behind(await startNode(shop, { trustedProxies }));
    expect(await statusesOf(['198.51.100.1', '198.51.100.2'], orderFrom)).toEqual([200, 429]);
  });

  it("counts a trusted balancer's clients apart, and lets none of them pose as another", async () => {
    gateway = await behind(await startNode(shop, { trustedProxies }), trustLoopback);
    const chains = ['198.51.100.1', '198.51.100.2', '203.0.113.7, 198.51.100.1', '198.51.100.2, 127.0.0.1'];
    expect(await statusesOf(chains, orderFrom)).toEqual([200, 200, 429, 429]);

    const forged = (n) => ({
      'x-forwarded-for': '198.51.100.3',
      'x-forwarded-method': 'GET',
      'x-forwarded-uri': '/free',
      'x-forwarded-host': `host-${n}`,
      'x-user-id': `user-${n}`,
    });
    for (const path of ['/orders', '/users', '/hosts']) {
      expect([path, await statusesOf([1, 2], (n) => post(path, forged(n)))]).toEqual([path, [200, 429]]);
    }
  });
});

it("Caddy passes requests with their bodies and Weir's headers, and relays refusals", async () => {
  const node = await startNode(shop);
  gateway = await behindCaddy(node);
  const [allowed, refused, unlimited] = await inTurn(['/orders?a=1', '/orders', '/'], (path) => post(path));
  expect(allowed).toMatchObject({
    text: 'from the application',
    headers: { ratelimit: '"orders";r=0;t=3600', 'x-ratelimit-limit': '1' },
  });
  expect(refused).toMatchObject({
    status: 429,
    headers: { 'retry-after': '3600' },
    json: { 'violated-policies': ['orders'] },
  });
  expect([unlimited.status, unlimited.headers.ratelimit]).toEqual([200, undefined]);
  node.block('ip:127.0.0.1');
  expect((await post('/')).status).toBe(403);
  await stopNodes();
  expect((await post('/')).status).toBe(502);
  expect(gateway.received).toEqual(['one tea', 'one tea']);
});

it('every Kubernetes Service and port that a recipe calls is one that the manifests make', () => {
  const { resources, namespace = 'default' } = parse(deployFile('kubernetes/kustomization.yaml'));
  const made = resources
    .flatMap((file) => parseAllDocuments(deployFile(`kubernetes/${file}`)).map((each) => each.toJS()))
    .filter(({ kind }) => kind === 'Service')
    .flatMap(({ metadata, spec }) =>
      spec.ports.map(({ port }) => `${metadata.name}.${namespace}.svc.cluster.local:${port}`),
    );
  const called = readdirSync('deploy/gateways').flatMap(
    (file) => deployFile(`gateways/${file}`).match(/[\w.-]+\.svc\b[\w.:]*/g) ?? [],
  );
  expect(called).not.toEqual([]);
  expect(made).toEqual(expect.arrayContaining(called));
});
