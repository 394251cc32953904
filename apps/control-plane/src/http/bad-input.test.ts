import { problemDocumentSchema } from '@weir/contracts';
import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { quota, servicePath, useControlPlanes } from '../../test/fixtures';
import { discoverHandlers, samplePath } from '../../test/routes';

const running = useControlPlanes();
let plane, routes;
beforeAll(async () => {
  [plane] = running.planes;
  routes = (await discoverHandlers(running.databaseUrl)).map(({ route }) => route);
  await plane.publish(quota('shop'));
});

const versions = `${servicePath('shop')}/versions`;
const real = { tenant: 'default', service: 'shop' };
const cursorOf = (position) => Buffer.from(JSON.stringify(position)).toString('base64url');
const oddTexts = [
  '%00',
  '%ED%A0%80',
  '9'.repeat(30),
  '2147483648',
  '__proto__',
  'x'.repeat(3000),
  '0000-01-01',
];
const oddCursors = ['\0', 1e300, 2 ** 40, { tenant: '\0', name: '' }].map(cursorOf);

async function serverErrors(requests) {
  const failed = [];
  for (const [method, path, body] of requests) {
    const answer = await plane.admin.send(method, path, body);
    const isProblem = problemDocumentSchema.safeParse(answer.body).success;
    if (answer.status >= 500 || (answer.status >= 400 && !isProblem))
      failed.push(`${answer.status} ${method} ${path.slice(0, 150)} ${body ?? ''}`);
  }
  return failed;
}

test('no odd value in any path or query of any route is a server error', async () => {
  const requests = routes.flatMap((route) => [
    ...Object.keys(route.params?.shape ?? {}).flatMap((name) =>
      ['%00', '%ED%A0%80', '2147483648'].map((text) => [
        route.method,
        samplePath(route, { ...real, [name]: text }),
      ]),
    ),
    ...Object.keys(route.query?.shape ?? {}).flatMap((name) =>
      (name === 'cursor' ? oddCursors : oddTexts).map((text) => [
        route.method,
        `${samplePath(route, real)}?${name}=${text}`,
      ]),
    ),
  ]);
  expect(requests.length).toBeGreaterThan(300);
  expect(await serverErrors(requests)).toEqual([]);
});

test('no odd value in any field of a body is a server error', async () => {
  const bodies = {
    '/tenants': { name: 'acme', hosts: [] },
    '/tokens': { name: 'ci', role: 'ops', tenant: 'default', expiresInDays: 1 },
    '/tenants/default/invitations': { email: 'alice@example.com', role: 'ops' },
    '/links/inspect': { secret: 'x' },
    [versions]: { config: quota('shop'), message: '', baseVersion: 1, source: 'api' },
    [`${versions}/1/comments`]: { comment: 'x' },
    [`${servicePath('shop')}/rollback`]: { to: 1, comment: 'x' },
  };
  const odd = [
    '"a\\u0000@b"',
    '"a\\ud800@b"',
    '1e999',
    '2147483648',
    'null',
    '["\\u0000"]',
    '{"__proto__":{"a":1}}',
    '['.repeat(20_000) + ']'.repeat(20_000),
  ];
  const requests = Object.entries(bodies).flatMap(([path, body]) =>
    Object.keys(body).flatMap((field) =>
      odd.map((json) => ['POST', path, JSON.stringify({ ...body, [field]: '?' }).replace('"?"', json)]),
    ),
  );
  expect(await serverErrors(requests)).toEqual([]);
});

test.each([
  ['POST', versions, '{"config":', 400, 'body'],
  ['POST', versions, Buffer.from('{"message":"\xff"}', 'latin1'), 400, 'body'],
  ['POST', versions, '[]', 400, 'body'],
  ['POST', versions, {}, 400, 'config'],
  ['POST', versions, { config: quota('shop'), mesage: 'typo' }, 400, 'mesage'],
  ['POST', versions, { config: quota('shop'), message: 'a\0' }, 400, 'message'],
  ['POST', versions, { config: '#'.repeat(3_000_000) }, 422, 'config'],
  ['POST', '/tenants', { name: 'hosts', hosts: ['fine.example.com', 'not a host'] }, 400, 'hosts[1]'],
  ['GET', `${versions}/first`, undefined, 400, 'version'],
  ['GET', `${versions}?cursor=nonsense`, undefined, 400, 'cursor'],
  ['GET', `${versions}?limit=1&limit=2`, undefined, 400, 'limit'],
])('problem %# names its field: %s %s', async (method, path, body, status, field) => {
  const answer = await plane.admin.send(method, path, body);
  expect(answer.headers.get('content-type')).toMatch(/^application\/problem\+json/);
  expect(answer).toMatchObject({ status, body: { status, errors: [{ path: field }] } });
});

test('a body past the limit is refused by its stated length, before it is sent', async () => {
  const headers = { 'content-type': 'application/json', 'content-length': 9 * 2 ** 20 };
  const upload = request(`${plane.url}/api/v1${versions}`, { method: 'POST', headers });
  upload.flushHeaders();
  const [answer] = await once(upload, 'response');
  expect(await json(answer)).toMatchObject({ status: 413, detail: 'A body may be at most 8 MB.' });
  upload.destroy();
});

test('a step needs no body, whatever type the request states', async () => {
  for (const type of ['application/json', 'application/x-www-form-urlencoded']) {
    const { version } = (await plane.admin.post(versions, { config: quota('shop') })).body;
    const answer = await plane.admin.send('POST', `${versions}/${version}/publish`, '', {
      'content-type': type,
    });
    expect(answer.status).toBe(200);
  }
});

test('JSON is read as curl and shell scripts send it', async () => {
  const curl = (path, text) =>
    plane.admin.send('POST', path, text, { 'content-type': 'application/x-www-form-urlencoded' });
  expect((await curl(`${servicePath('shop')}/rollback`, '{"to": "1"}')).body.derivedFrom).toBe(1);
  const { version } = (await plane.admin.post(versions, { config: quota('shop') })).body;
  expect((await curl(`${versions}/${version}/publish`, 'comment=Fine')).status).toBe(415);
  expect((await curl(`${versions}/${version}/publish`, 'null')).status).toBe(200);
  expect((await curl('/tenants', '{"name": "nulls", "hosts": null}')).body.hosts).toEqual([]);
  expect((await curl('/tokens', '{"name": "ci", "role": "ops", "tenant": null}')).body.tenant).toBe(
    'default',
  );
});

test('a route that is open to anybody takes only a small body', async () => {
  expect((await plane.anonymous.post('/links/inspect', { secret: 'x'.repeat(20_000) })).status).toBe(413);
});

test('a body of too many values is refused unparsed, and punctuation in its strings does not count', async () => {
  const crowded = await plane.admin.send('POST', versions, { config: { exempt: Array(200_000).fill(1) } });
  expect([crowded.status, crowded.body.detail]).toEqual([422, expect.stringContaining('200,000 values')]);
  const quoted = await plane.admin.send('POST', versions, { config: {}, x: '",{'.repeat(200_000) });
  expect(quoted.body.detail).toBe('x: is not a known field');
});
