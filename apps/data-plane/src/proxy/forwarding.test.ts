import { once } from 'node:events';
import { waitFor } from '@weir/testing';
import { get, httpUpstream, ok, rawClient, rawUpstream, recordingUpstream, startProxy } from './test/harness';

describe('requests', () => {
  async function start(document = {}, options = {}) {
    const upstream = await recordingUpstream();
    const proxy = await startProxy({ upstream: upstream.url, ...document }, options);
    return { upstream, proxy, seen: upstream.seen };
  }
  const identity = { user: { header: 'x-user-id' } };
  const claims = {
    'x-forwarded-for': '203.0.113.9',
    'x-forwarded-proto': 'https',
    'x-forwarded-host': 'front.test',
    'x-forwarded-port': '443',
    x_forwarded_for: '203.0.113.9',
    'x-real-ip': '203.0.113.9',
    forwarded: 'for=203.0.113.9',
    'x-user-id': 'alice',
    x_user_id: 'alice',
  };

  test('method, target, headers and body arrive as they were sent', async () => {
    const { upstream, proxy, seen } = await start();
    const body = Buffer.from([0, 255, 13, 10, 200]);
    const head =
      'PATCH /A//%7eb/?q=%zz&../x HTTP/1.1\r\nHost: a\r\nX-Two: 1\r\nX-Two: caf\xc3\xa9\r\nContent-Length: 5';
    await (await rawClient(proxy.port, `${head}\r\n\r\n${body.toString('latin1')}`)).received('ok');
    expect(seen[0]).toMatchObject({
      method: 'PATCH',
      url: '/A//%7eb/?q=%zz&../x',
      body: body.toString('latin1'),
    });
    expect(seen[0].headersDistinct['x-two']).toEqual(['1', 'caf\xc3\xa9']);
    expect(seen[0].headers).toMatchObject({ host: `127.0.0.1:${upstream.port}`, 'content-length': '5' });
  });

  test('dot segments are resolved, and the host is kept on request', async () => {
    const { proxy, seen } = await start({ preserveHost: true });
    await proxy.call('/a/x/../b', { headers: { host: 'shop.test:8080' } });
    expect([seen[0].url, seen[0].headers.host]).toEqual(['/a/b', 'shop.test:8080']);
  });

  test('what an untrusted peer says of the client goes no further', async () => {
    const { proxy, seen } = await start({ identity });
    await proxy.call('/', { headers: { ...claims, host: 'shop.test', via: '1.1 cdn' } });
    const { host, connection, ...headers } = seen[0].headers;
    expect(headers).toEqual({
      'x-forwarded-for': '127.0.0.1',
      'x-forwarded-proto': 'http',
      'x-forwarded-host': 'shop.test',
      via: '1.1 cdn, 1.1 weir',
    });
  });

  test.each([
    ['weir_session=s', undefined],
    ['weir_session=s; a=1', 'a=1'],
    ['a=1; weir_session=s;weir_session=t; my_weir_session=2', 'a=1; my_weir_session=2'],
  ])("the console's session is taken out of the cookies %j", async (cookie, forwarded) => {
    const { proxy, seen } = await start();
    await proxy.call('/', { headers: { cookie } });
    expect(seen[0].headers.cookie).toBe(forwarded);
  });

  test('what a trusted proxy says goes on', async () => {
    const { proxy, seen } = await start({ identity }, { trustedProxies: ['127.0.0.1'] });
    await proxy.call('/', { headers: claims });
    expect(seen[0].headers).toMatchObject({ ...claims, 'x-forwarded-for': '203.0.113.9, 127.0.0.1' });
  });

  test("hop-by-hop headers stop here, and can't take ours or the framing with them", async () => {
    const { proxy, seen } = await start();
    const connection = 'X-Hop, x-forwarded-for, content-length';
    const headers = { connection, 'x-hop': '1', te: 'trailers', 'keep-alive': 'timeout=9' };
    await proxy.call('/', { method: 'POST', headers, body: 'data' });
    expect(seen[0]).toMatchObject({ body: 'data', headers: { 'x-forwarded-for': '127.0.0.1' } });
    for (const name of ['x-hop', 'te', 'keep-alive']) expect(seen[0].headers).not.toHaveProperty(name);
  });

  test("an absolute target's host wins", async () => {
    const { proxy, seen } = await start({ hosts: ['shop.test'], preserveHost: true });
    await proxy.call('http://shop.test?a=1', { headers: { host: 'other.test' } });
    expect([seen[0].url, seen[0].headers.host]).toEqual(['/?a=1', 'shop.test']);
    expect((await proxy.call('http://other.test/', { headers: { host: 'shop.test' } })).status).toBe(404);
  });

  test('Max-Forwards counts down, and ends here at 0', async () => {
    const { proxy, seen } = await start();
    await proxy.call('/', { method: 'OPTIONS', headers: { 'max-forwards': '3' } });
    await proxy.call('/', { headers: { 'max-forwards': '0' } });
    expect((await proxy.call('/', { method: 'OPTIONS', headers: { 'max-forwards': '0' } })).status).toBe(200);
    expect(seen.map(({ headers }) => headers['max-forwards'])).toEqual(['2', '0']);
  });

  test('a loop ends in a 508', async () => {
    const { proxy } = await start();
    proxy.publish({ upstream: proxy.url });
    expect((await proxy.call()).status).toBe(508);
  });

  test('an offer of h2c is ignored, and the request served with its body', async () => {
    const { proxy, seen } = await start();
    const offer = 'Host: a\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n';
    const post = `POST /b HTTP/1.1\r\n${offer}Content-Length: 4\r\n\r\ndata`;
    const client = await rawClient(proxy.port, get('/a') + post + post + get('/c', 'Connection: close\r\n'));
    await client.closed;
    expect(client.statuses()).toEqual([200, 200, 200, 200]);
    expect(seen.map(({ url, body, headers }) => [url, body, headers.upgrade])).toEqual([
      ['/a', '', undefined],
      ['/b', 'data', undefined],
      ['/b', 'data', undefined],
      ['/c', '', undefined],
    ]);
  });

  test('an offer of h2c with every request leaves nothing behind on the connection', async () => {
    const { proxy } = await start();
    const accepted = once(proxy.server, 'connection');
    const offer = () => proxy.call('/', { headers: { connection: 'upgrade', upgrade: 'h2c' } });
    await offer();
    const [socket] = await accepted;
    const listeners = () =>
      socket
        .eventNames()
        .map((name) => [name, socket.listenerCount(name)])
        .sort();
    const before = listeners();
    for (let turn = 0; turn < 20; turn++) await offer();
    expect(listeners()).toEqual(before);
  });

  test.each([
    ['no Host', 'GET / HTTP/1.1\r\n\r\n', 400],
    ['two Hosts', get('/', 'Host: b\r\n'), 400],
    ['a whole URL and two Hosts', get('http://a/', 'Host: b\r\n'), 400],
    ['a whole URL and no Host', 'GET http://a/ HTTP/1.1\r\n\r\n', 400],
    ['a Host with a path', 'GET / HTTP/1.1\r\nHost: a/b\r\n\r\n', 400],
    ['two lengths', get('/', 'Content-Length: 0\r\nContent-Length: 1\r\n'), 400],
    ['a length beside chunks', get('/', 'Content-Length: 5\r\nTransfer-Encoding: chunked\r\n'), 400],
    ['a space before a colon', get('/', 'Content-Length : 0\r\n'), 400],
    ['no HTTP at all', 'hello\r\n\r\n', 400],
    ['another scheme', get('ftp://a/b'), 400],
    ['an unknown coding', get('/', 'Transfer-Encoding: gzip, chunked\r\n'), 501],
    ['an unknown expectation', get('/', 'Expect: more\r\n'), 417],
    ['CONNECT', 'CONNECT shop.test:443 HTTP/1.1\r\nHost: shop.test\r\n\r\n', 501],
    ['a huge head', get('/', `X-Big: ${'a'.repeat(20_000)}\r\n`), 431],
  ])('a request with %s gets a problem document', async (_what, text, status) => {
    const { proxy, seen } = await start();
    const client = await rawClient(proxy.port, text);
    await client.received(`"status":${status}`);
    expect([client.statuses(), seen]).toEqual([[status], []]);
  });

  test('chunks from an HTTP/1.0 client end its connection, with whatever follows them', async () => {
    const { proxy, seen } = await start();
    const head = 'POST / HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n';
    const client = await rawClient(proxy.port, `${head}0\r\n\r\n${get('/behind')}`);
    await client.closed;
    expect([client.statuses(), seen]).toEqual([[400], []]);
  });

  test('pipelined requests are answered in order, up to a malformed one', async () => {
    const upstream = await httpUpstream(({ url }, response) => response.end(`<${url}>`));
    const proxy = await startProxy({ upstream: upstream.url });
    const paths = Array.from({ length: 50 }, (_, index) => `/${index}`);
    const client = await rawClient(proxy.port, `${paths.map((path) => get(path)).join('')}junk\r\n\r\n`);
    expect((await client.closed).match(/(?<=<)\/\d+/g)).toEqual(paths);
    expect(client.statuses().at(-1)).toBe(400);
  });
});

describe('responses', () => {
  async function answering(text, { close = false } = {}) {
    const upstream = await rawUpstream((socket) => socket[close ? 'end' : 'write'](text, 'latin1'));
    return Object.assign(await startProxy({ upstream: upstream.url }), { upstream });
  }

  test('an unknown status, repeated headers and bytes outside ASCII pass, but hop-by-hop headers stop', async () => {
    const name = 'attachment; filename="caf\xc3\xa9"';
    const proxy = await answering(
      `HTTP/1.1 299 Fine\r\nContent-Length: 1\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nContent-Disposition: ${name}\r\n` +
        'Connection: x-hop\r\nX-Hop: 1\r\nTrailer: x-sum\r\n\r\n\xff',
    );
    const { status, headers, body } = await proxy.call();
    expect([status, body, headers['x-hop']]).toEqual([299, '\xff', undefined]);
    expect(headers).toMatchObject({ 'set-cookie': ['a=1', 'b=2'], 'content-disposition': name });
  });

  test.each([
    ['HEAD', '200 OK\r\nContent-Length: 5'],
    ['HEAD', '200 OK\r\nTransfer-Encoding: chunked'],
    ['GET', '304 Not Modified\r\nContent-Length: 5'],
    ['GET', '304 Not Modified\r\nTransfer-Encoding: chunked'],
    ['GET', '204 No Content'],
  ])('%s answered %j has no body', async (method, head) => {
    const proxy = await answering(`HTTP/1.1 ${head}\r\n\r\n`);
    for (let turn = 0; turn < 2; turn++) {
      const { status, body, headers } = await proxy.call('/', { method });
      expect([status, body, headers['content-length']]).toEqual([parseInt(head), '', /\d$/.exec(head)?.[0]]);
    }
  });

  test('early hints and trailers pass', async () => {
    const proxy = await answering(
      'HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n' +
        'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTrailer: X-Sum\r\n\r\n2;a=b\r\nok\r\n0\r\nX-Sum: 7\r\n\r\n',
    );
    const client = await rawClient(proxy.port, get());
    expect(await client.received('\r\n2\r\nok\r\n0\r\nX-Sum: 7\r\n\r\n')).toMatch(
      /^HTTP\/1.1 103 Early Hints\r\nLink: <\/a.css>\r\n\r\nHTTP\/1.1 200 OK\r\nTrailer: X-Sum/,
    );
    const old = await (await rawClient(proxy.port, 'GET / HTTP/1.0\r\n\r\n')).closed;
    expect(old).toMatch(/^HTTP\/1.1 200 OK\r\n.*Connection: close\r\n\r\nok$/s);
  });

  test('a 100 that nobody asked for is passed over', async () => {
    const proxy = await answering(`HTTP/1.1 100 Continue\r\n\r\n${ok()}`);
    expect(await proxy.call('/', { method: 'POST', body: 'data' })).toMatchObject({
      status: 200,
      body: 'ok',
    });
  });

  test("a body that ends with the upstream's connection doesn't end the client's", async () => {
    const proxy = await answering('HTTP/1.0 200 OK\r\n\r\nall of it', { close: true });
    expect(await proxy.call()).toMatchObject({
      body: 'all of it',
      headers: { 'transfer-encoding': 'chunked' },
    });
  });

  test("bytes after a response are never taken for the next one's", async () => {
    const proxy = await answering(ok('first') + ok('stray'));
    expect([(await proxy.call()).body, (await proxy.call()).body]).toEqual(['first', 'first']);
    proxy.upstream.sockets.forEach((socket) => socket.write(ok('stray')));
    await waitFor('the connections to close', () => proxy.upstream.sockets.size === 0);
  });

  test.each(
    [
      'SSH-2.0-OpenSSH\r\n',
      'HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 3\r\n\r\nok',
      'HTTP/1.1 200 OK\r\nContent-Length: -2\r\n\r\nok',
      'HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n',
      'HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n',
      'HTTP/1.1 200 OK\r\nBad Name: 1\r\n\r\n',
      'HTTP/1.1 200 OK\nContent-Length: 0\n\n',
      'HTTP/1.1 099 Low\r\n\r\n',
      'HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n',
      `HTTP/1.1 200 OK\r\nX-Big: ${'a'.repeat(40_000)}\r\n\r\n`,
    ].map((text) => [text.slice(0, 70), text]),
  )('%j gives a 502', async (_start, text) => {
    const proxy = await answering(text);
    expect((await proxy.call()).status).toBe(502);
  });
});
