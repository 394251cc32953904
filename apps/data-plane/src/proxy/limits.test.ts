import { once } from 'node:events';
import { waitFor } from '@weir/testing';
import { get, httpUpstream, limitedTo, rawClient, recordingUpstream, startProxy } from './test/harness';

describe('limits', () => {
  async function start(document) {
    const upstream = await recordingUpstream();
    return { upstream, proxy: await startProxy({ upstream: upstream.url, ...document }) };
  }

  test('a refusal names its limit, and the upstream sees nothing of it', async () => {
    const { upstream, proxy } = await start({ rules: limitedTo('2/min') });
    expect((await proxy.call()).headers).toMatchObject({
      'ratelimit-policy': '"all";q=2;w=60',
      ratelimit: '"all";r=1;t=30',
      'x-ratelimit-limit': '2',
      'x-ratelimit-remaining': '1',
      'x-ratelimit-reset': '30',
    });
    await proxy.call();
    const { status, headers, body } = await proxy.call();
    expect(status).toBe(429);
    expect(headers).toMatchObject({ 'content-type': 'application/problem+json', 'retry-after': '30' });
    expect(headers.date).toBeDefined();
    expect(JSON.parse(body)).toMatchObject({ status: 429, 'violated-policies': ['all'] });
    expect(upstream.seen).toHaveLength(2);
  });

  test.each([
    ['10/s', '1'],
    ['5/7s', '2'],
  ])('under %s a client that waits as told gets through', async (rate, seconds) => {
    const { proxy } = await start({ rules: limitedTo({ rate, burst: 1 }) });
    await proxy.call();
    expect((await proxy.call()).headers['retry-after']).toBe(seconds);
    proxy.clock.ms += Number(seconds) * 1000;
    expect((await proxy.call()).status).toBe(200);
  });

  test('where no wait would help there is no Retry-After', async () => {
    const { proxy } = await start({ rules: limitedTo('0/s') });
    const { status, headers } = await proxy.call();
    expect([status, headers['retry-after']]).toEqual([429, undefined]);
    expect(headers.ratelimit).toBe('"all";r=0;t=1');
  });

  test('of several limits, X-RateLimit tells the one with the fewest left, and Retry-After the longest wait', async () => {
    const rules = [
      { name: 'wide', by: 'all', limit: '100/min' },
      { name: 'quick', by: 'ip', limit: '1/s' },
      { name: 'slow', by: 'ip', limit: '1/hour' },
    ];
    const { proxy } = await start({ rules });
    await proxy.call();
    const { headers, body } = await proxy.call();
    expect(headers).toMatchObject({
      'ratelimit-policy': '"wide";q=100;w=60, "quick";q=1;w=1, "slow";q=1;w=3600',
      'x-ratelimit-limit': '1',
      'x-ratelimit-reset': '3600',
      'retry-after': '3600',
    });
    expect(JSON.parse(body)['violated-policies']).toEqual(['quick', 'slow']);
  });

  test('a shadow rule sends no headers', async () => {
    const { proxy } = await start({ rules: limitedTo('0/s', { mode: 'shadow' }) });
    const { status, headers } = await proxy.call();
    expect([status, headers.ratelimit]).toEqual([200, undefined]);
  });

  test('preflights use no allowance, and a listed origin can read the refusal', async () => {
    const origin = 'https://app.example.com';
    const { proxy } = await start({ rules: limitedTo('2/hour'), corsOrigins: [origin] });
    const asking = {
      origin,
      'access-control-request-method': 'GET',
      'access-control-request-headers': 'x-api-key',
    };
    const answers = [];
    for (let pair = 0; pair < 3; pair++) {
      answers.push(await proxy.call('/', { method: 'OPTIONS', headers: asking }));
      answers.push(await proxy.call('/', { headers: { origin } }));
    }
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200, 204, 429]);
    expect(answers[4].headers).toMatchObject({
      'access-control-allow-origin': origin,
      'access-control-allow-headers': 'x-api-key',
      'access-control-max-age': '0',
    });
    expect(answers[5].headers).toMatchObject({
      'access-control-allow-origin': origin,
      'access-control-expose-headers': expect.stringContaining('Retry-After, RateLimit'),
    });
    const stranger = await proxy.call('/', { headers: { origin: 'https://other.example.com' } });
    expect(stranger.headers['access-control-allow-origin']).toBeUndefined();
  });

  test('a blocked caller gets a 403, and an unknown path a 404', async () => {
    const { proxy } = await start({ pathPrefix: '/v1' });
    expect((await proxy.call('/v2')).status).toBe(404);
    proxy.engine.customers.putBlock('default', { caller: 'ip:127.0.0.1', untilMs: Infinity });
    expect((await proxy.call('/v1')).status).toBe(403);
  });

  test('before its first config a node gives a 503, which no client or cache takes for a missing page', async () => {
    const proxy = await startProxy(undefined);
    expect(await proxy.call()).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
    proxy.engine.configure([]);
    expect((await proxy.call()).status).toBe(404);
  });

  test("an upstream's own RateLimit lists are continued", async () => {
    const upstream = await httpUpstream((_request, response) =>
      response.writeHead(200, { RateLimit: '"own";r=7', 'X-RateLimit-Limit': '9' }).end(),
    );
    const proxy = await startProxy({ upstream: upstream.url, rules: limitedTo('2/min') });
    expect((await proxy.call()).headers).toMatchObject({
      ratelimit: '"own";r=7, "all";r=1;t=30',
      'x-ratelimit-limit': '2',
    });
  });

  const metered = limitedTo('1000/day', { unit: 'tokens', costHeader: 'x-tokens' });

  test('a metered rule is charged what the response says', async () => {
    const upstream = await httpUpstream((_request, response) => response.setHeader('X-Tokens', '4000').end());
    const proxy = await startProxy({ upstream: upstream.url, rules: metered });
    expect((await proxy.call()).headers['ratelimit-policy']).toBe('"all";q=1000;weir-unit="tokens";w=86400');
    expect((await proxy.call()).status).toBe(429);
  });

  test.each([
    ['trailer', {}, '700'],
    ['header, and not again for its trailer', { 'X-Tokens': '100' }, '900'],
  ])('a stream is charged for its %s', async (_what, headers, remaining) => {
    const upstream = await httpUpstream((_request, response) => {
      response.writeHead(200, headers).write('words');
      response.addTrailers({ 'X-Tokens': '300' });
      response.end();
    });
    const proxy = await startProxy({ upstream: upstream.url, rules: metered });
    await proxy.call();
    expect((await proxy.call()).headers['x-ratelimit-remaining']).toBe(remaining);
  });

  test.each([
    ['without a body', get()],
    ['with a body', `${get('/', 'Content-Length: 2\r\n').replace('GET', 'POST')}hi`],
  ])('a metered request %s is charged though its client has left', async (_what, text) => {
    let held;
    const upstream = await httpUpstream((request, response) =>
      request.resume().on('end', () => (held = response)),
    );
    const proxy = await startProxy({ upstream: upstream.url, rules: metered });
    const accepted = once(proxy.server, 'connection');
    const client = await rawClient(proxy.port, text);
    const [socket] = await accepted;
    await waitFor('the request to reach the upstream', () => held);
    client.socket.destroy();
    await once(socket, 'close');
    held.writeHead(200, { 'X-Tokens': '4000' }).write('the start of an endless stream');
    await waitFor('the upstream to be hung up on', () => upstream.sockets.size === 0);
    await proxy.settled();
    expect((await proxy.call()).status).toBe(429);
  });

  test('a unit of any name leaves the header well-formed', async () => {
    const { proxy } = await start({ rules: limitedTo('5/s', { unit: '"€"', costHeader: 'x-cost' }) });
    expect((await proxy.call()).headers['ratelimit-policy']).toBe(
      '"all";q=5;weir-unit="\\"%E2%82%AC\\"";w=1',
    );
  });

  test('a leaky bucket holds a request, which never goes on if its client leaves', async () => {
    const { upstream, proxy } = await start({
      rules: limitedTo('1/min', { algorithm: 'leaky-bucket', maxWait: '3min' }),
    });
    await proxy.call('/first');
    proxy.clock.ms += 59_900;
    expect((await proxy.call('/held-briefly')).status).toBe(200);
    const client = await rawClient(proxy.port, get('/held'));
    await waitFor('the request to be held', () => proxy.stats().inFlight === 1);
    client.socket.destroy();
    await proxy.settled();
    expect(upstream.seen.map(({ url }) => url)).toEqual(['/first', '/held-briefly']);
  });

  test('only an allowed upload is told to go on', async () => {
    const { upstream, proxy } = await start({ rules: limitedTo('1/hour') });
    const head = 'PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n';
    const client = await rawClient(proxy.port, head);
    await client.received('100 Continue');
    client.send('data');
    await client.received('ok');
    client.send(head);
    await client.closed;
    expect(client.statuses()).toEqual([100, 200, 429]);
    expect(upstream.seen.map(({ body }) => body)).toEqual(['data']);
  });

  test('the body of a refused request is not taken for the next request', async () => {
    const { proxy } = await start({ rules: limitedTo('0/s', { match: { methods: ['POST'] } }) });
    const head = `POST / HTTP/1.1\r\nHost: a\r\nContent-Length: ${get().length}\r\n\r\n`;
    const client = await rawClient(proxy.port, head + get() + head);
    await waitFor('two refusals', () => client.statuses().length === 2);
    client.send(get() + get('/', 'Connection: close\r\n'));
    await client.closed;
    expect(client.statuses()).toEqual([429, 429, 200]);
  });

  test('past the bound on requests in flight comes a 503 that uses up nothing', async () => {
    const held = [];
    const upstream = await httpUpstream((request, response) =>
      request.url === '/slow' ? held.push(response) : response.end(),
    );
    const proxy = await startProxy(
      { upstream: upstream.url, rules: limitedTo('2/hour') },
      { maxInFlight: 1 },
    );
    const slow = once(proxy.begin('/slow').end(), 'response');
    await waitFor('the slow request', () => held.length === 1);
    expect(await proxy.call()).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
    held[0].end();
    await slow;
    expect((await proxy.call()).status).toBe(200);
    expect(proxy.stats().shed).toBe(1);
  });
});
