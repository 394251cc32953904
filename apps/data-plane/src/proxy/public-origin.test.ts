import { Fields, HttpRequest } from '@weir/http';
import { startNginx } from '@weir/testing';
import { withPublicOrigin } from './public-origin';
import { get, httpUpstream, rawClient, startProxy } from './test/harness';

const host = 'shop.test:8443';

test.each([false, true])(
  "nginx's redirect to a directory is public, with preserveHost %s",
  async (preserveHost) => {
    const nginx = await startNginx((port) => `server { listen 127.0.0.1:${port}; root ${__dirname}; }`);
    try {
      const proxy = await startProxy({ upstream: nginx.url, preserveHost });
      expect(await proxy.call('/test?a=1', { headers: { host } })).toMatchObject({
        status: 301,
        headers: { location: `http://${host}/test/?a=1` },
      });
    } finally {
      await nginx.stop();
    }
  },
);

/** What the client gets for a header in which `OWN` stands for the upstream's host and port. */
async function relayed(name, value, headers = {}, options = {}) {
  const upstream = await httpUpstream((request, response) =>
    response.setHeader(name, value.replaceAll('OWN', request.headers.host)).end(),
  );
  const proxy = await startProxy({ upstream: upstream.url }, options);
  const answer = await proxy.call('/', { headers: { host, ...headers } });
  return String(answer.headers[name]).replaceAll(`127.0.0.1:${upstream.port}`, 'OWN');
}

test.each([
  ['location', 'HTTP://OWN', `http://${host}`],
  ['location', '//OWN/a', `http://${host}/a`],
  ['location', 'http://OWN//a/%7e/../?next=http://OWN/#c', `http://${host}//a/%7e/../?next=http://OWN/#c`],
  ['content-location', 'http://OWN/a', `http://${host}/a`],
  ['refresh', '5; URL="http://OWN/a"', `5; URL="http://${host}/a"`],
  ['link', '<http://OWN/2>; rel=next, <http://OWN/9>', `<http://${host}/2>; rel=next, <http://${host}/9>`],
  ['set-cookie', 'a=1; Domain=127.0.0.1; Secure', 'a=1; Secure'],
  ['set-cookie', 'a=1;domain = .127.0.0.1 ; Secure', 'a=1; Secure'],
])('%s: %s names the public origin', async (name, value, expected) => {
  expect(await relayed(name, value)).toBe(expected);
});

test.each([
  ['location', '/a'],
  ['location', 'http://127.0.0.1:1/a'],
  ['location', 'http://OWN@login.test/a'],
  ['location', 'https://shop.test/a'],
  ['location', 'https://login.test/?back=http://OWN/'],
  ['location', 'http://[/'],
  ['set-cookie', 'a=1; Domain=shop.test'],
  ['x-other', 'http://OWN/a'],
])('%s: %s stays as it is', async (name, value) => {
  expect(await relayed(name, value)).toBe(value);
});

test('only a trusted proxy can name another public origin', async () => {
  const claims = { 'x-forwarded-host': 'front.test, inner.test', 'x-forwarded-proto': 'https' };
  const trusted = { trustedProxies: ['127.0.0.1'] };
  expect(await relayed('location', 'http://OWN/a', claims)).toBe(`http://${host}/a`);
  for (const scheme of ['http', 'https']) {
    expect(await relayed('location', `${scheme}://OWN/a`, claims, trusted)).toBe('https://front.test/a');
  }
});

test.each([
  ['location', 'http://OWN/a?b', '/a?b'],
  ['location', 'http://OWN?b', '/?b'],
  ['location', 'http://OWN//other.test/', '/.//other.test/'],
  ['location', 'http://OWN/\\other.test/', '/./\\other.test/'],
  ['location', 'http://OWN/\t/other.test/', '/./\t/other.test/'],
  ['location', 'http://OWN\\other.test/', '/./\\other.test/'],
  ['link', '<http://OWN>; rel=up', '</>; rel=up'],
  ['set-cookie', 'a=1; Domain=127.0.0.1', 'a=1'],
])('%s: %j hides the upstream from a client whose Host makes no URL', async (name, value, expected) => {
  expect(await relayed(name, value, { host: 'shop.test:99999' })).toBe(expected);
});

test('early hints name the public origin', async () => {
  const upstream = await httpUpstream((request, response) => {
    response.writeEarlyHints({ link: `<http://${request.headers.host}/a.css>; rel=preload` });
    response.end();
  });
  const proxy = await startProxy({ upstream: upstream.url });
  const client = await rawClient(proxy.port, get());
  expect(await client.received('200 OK')).toContain('<http://shop.test/a.css>');
});

test('a cookie full of spaces is read in one pass', () => {
  const fields = Fields.of(['Set-Cookie', `a=1; Domain=${' '.repeat(1e6)}x y`]);
  const request = new HttpRequest('GET', '/', Fields.of([]), '192.0.2.1');
  expect(withPublicOrigin(fields, request, [], undefined)).toBe(fields);
});
