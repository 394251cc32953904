import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '@weir/testing';
import { WebSocket, WebSocketServer } from 'ws';
import {
  get,
  httpUpstream,
  limitedTo,
  rawClient,
  readWhole,
  recordingUpstream,
  serve,
  startProxy,
} from './test/harness';

const megabyte = randomBytes(1 << 20);
const maxBufferedMegabytes = 64;

/** Writes until the other side has stopped taking more, and gives the megabytes written. */
async function writeUntilStalled(stream) {
  for (let written = 1; written <= maxBufferedMegabytes; written++) {
    stream.write(megabyte);
    if (await Promise.race([once(stream, 'drain').then(() => false), sleep(200, true)])) return written;
  }
  throw new Error('Nothing pushed back');
}

async function digest(chunks) {
  const hash = createHash('sha1');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

describe('streams', () => {
  /** A proxy whose upstream leaves each request to the test. */
  async function start(document = {}, options = {}) {
    const server = createServer();
    const upstream = await serve(server);
    const proxy = await startProxy({ upstream: upstream.url, ...document }, options);
    return { proxy, upstream, server, arrived: once(server, 'request') };
  }

  test.each(['client', 'upstream'])('events arrive one by one, until the %s leaves', async (leaver) => {
    const { proxy, arrived } = await start();
    const client = await rawClient(proxy.port, get());
    const [, response] = await arrived;
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    await client.received('text/event-stream');
    for (const event of ['data: 1\n\n', 'data: 2\n\n']) {
      response.write(event);
      await client.received(event);
    }
    const upstreamClosed = once(response, 'close');
    (leaver === 'client' ? client.socket : response).destroy();
    await Promise.all([client.closed, upstreamClosed, proxy.settled()]);
  });

  test('a client that leaves before the response takes its upstream request with it', async () => {
    const { proxy, arrived } = await start();
    const client = await rawClient(proxy.port, get() + get());
    const [, response] = await arrived;
    client.socket.resetAndDestroy();
    await once(response, 'close');
    expect(proxy.stats()).toMatchObject({ inFlight: 0, upstreamFailures: 0 });
  });

  test('a slow reader holds the upstream back, and gets every byte', async () => {
    const { proxy, arrived } = await start();
    const opened = proxy.open();
    const [, response] = await arrived;
    const written = await writeUntilStalled(response);
    response.end();
    expect(await digest(await opened)).toBe(await digest(Array(written).fill(megabyte)));
  });

  test('a slow upstream holds an upload back, and gets every byte', async () => {
    const { proxy, arrived } = await start();
    const upload = proxy.begin('/', { method: 'POST' });
    const written = await writeUntilStalled(upload);
    upload.end();
    const [request, response] = await arrived;
    expect(await digest(request)).toBe(await digest(Array(written).fill(megabyte)));
    response.end();
    expect((await once(upload, 'response'))[0].statusCode).toBe(200);
  });

  test('an upstream may answer while the upload goes on', async () => {
    const upstream = await httpUpstream((request, response) => request.pipe(response));
    const proxy = await startProxy({ upstream: upstream.url });
    const client = await rawClient(proxy.port, 'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 8\r\n\r\nping');
    await client.received('ping');
    client.send('pong');
    await client.received('pong\r\n0\r\n\r\n');
  });

  test("an upstream's early refusal reaches a client that is still uploading", async () => {
    const upstream = await httpUpstream((_request, response) => response.writeHead(413).end());
    const proxy = await startProxy({ upstream: upstream.url });
    const client = await rawClient(proxy.port, 'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 8\r\n\r\nhalf');
    await client.received('413');
    client.send(`rest${get('/', 'Connection: close\r\n')}`);
    await client.closed;
    expect(client.statuses()).toEqual([413, 413]);
  });

  test('an upload that is broken off never looks whole', async () => {
    const { proxy, arrived } = await start();
    const client = await rawClient(
      proxy.port,
      'POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n',
    );
    const [request] = await arrived;
    client.socket.end();
    await expect(request.toArray()).rejects.toThrow('aborted');
    await proxy.settled();
  });

  test('an upstream that stops reading an upload gives a 504', async () => {
    const { proxy } = await start({ upstreamTimeout: '300ms' });
    const upload = proxy.begin('/', { method: 'POST' }).on('error', () => {});
    upload.end(Buffer.alloc(maxBufferedMegabytes << 20));
    expect((await readWhole((await once(upload, 'response'))[0])).status).toBe(504);
  });

  test('clients that stall are let go', async () => {
    const upstream = await recordingUpstream();
    const proxy = await startProxy({ upstream: upstream.url }, { clientTimeoutMs: 200 });
    const stalls = ['', 'GET / HT', 'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 8\r\n\r\nhalf'];
    const clients = await Promise.all(stalls.map((text) => rawClient(proxy.port, text)));
    await Promise.all(clients.map(({ closed }) => closed));
    expect(clients.slice(1).map(({ statuses }) => statuses())).toEqual([[408], [408]]);
  });

  test('a client that stops reading is let go', async () => {
    const { proxy, arrived } = await start({}, { clientTimeoutMs: 1000 });
    (await rawClient(proxy.port, get())).socket.pause();
    const [, response] = await arrived;
    response.write(Buffer.alloc(maxBufferedMegabytes << 20));
    await once(response, 'close');
    expect(proxy.stats().inFlight).toBe(0);
  });

  test.each(['client', 'upstream'])(
    'a WebSocket carries messages both ways, until the %s leaves',
    async (leaver) => {
      const { proxy, server } = await start({ rules: limitedTo('1/hour') });
      const accepted = once(
        new WebSocketServer({ server }).on('connection', (peer) => peer.send('hello')),
        'connection',
      );
      const client = new WebSocket(`ws://127.0.0.1:${proxy.port}/chat`);
      const [[handshake], [greeting], [peer]] = await Promise.all([
        once(client, 'upgrade'),
        once(client, 'message'),
        accepted,
      ]);
      expect([handshake.headers['x-ratelimit-remaining'], String(greeting)]).toEqual(['0', 'hello']);
      client.send(megabyte);
      expect(megabyte.equals((await once(peer, 'message'))[0])).toBe(true);

      await expect(once(new WebSocket(`ws://127.0.0.1:${proxy.port}/chat`), 'open')).rejects.toThrow('429');
      (leaver === 'client' ? client : peer).terminate();
      await Promise.all([once(client, 'close'), once(peer, 'close'), proxy.settled()]);
    },
  );

  const handshake = get('/', 'Connection: Upgrade\r\nUpgrade: websocket\r\n');

  test('a handshake that the upstream declines opens no tunnel', async () => {
    const upstream = await recordingUpstream();
    const proxy = await startProxy({ upstream: upstream.url });
    const client = await rawClient(proxy.port, handshake + get('/behind'));
    expect(await client.closed).toMatch(/Connection: close\r\n\r\nok$/);
    expect(upstream.seen).toHaveLength(1);
  });

  test('a handshake waits for the responses before it', async () => {
    const upstream = await httpUpstream((_request, response) => response.end('a'.repeat(1 << 20)));
    const proxy = await startProxy({ upstream: upstream.url });
    const client = await rawClient(proxy.port, get() + get('/', 'Expect: more\r\n') + handshake);
    await client.closed;
    expect(client.statuses()).toEqual([200, 417, 200]);
  });

  test('a client may leave in the middle of a handshake', async () => {
    const { proxy, upstream, arrived } = await start();
    const client = await rawClient(proxy.port, handshake);
    await arrived;
    client.socket.destroy();
    await waitFor('the upstream connection to close', () => upstream.sockets.size === 0);
    expect(proxy.stats()).toMatchObject({ inFlight: 0, upstreamTimeouts: 0 });
  });

  test('draining finishes what was accepted and closes what is idle', async () => {
    const held = [];
    const upstream = await httpUpstream(({ url }, response) =>
      url === '/slow' ? held.push(response) : response.end('ok'),
    );
    const proxy = await startProxy({ upstream: upstream.url });
    const [idle, slow, partial] = await Promise.all(
      [get(), get('/slow'), 'GET / HT'].map((text) => rawClient(proxy.port, text)),
    );
    const late = await rawClient(proxy.port, get());
    await Promise.all([
      idle.received('ok'),
      late.received('ok'),
      waitFor('the slow request', () => held.length),
    ]);

    const drained = proxy.drain(new AbortController().signal);
    late.send(get());
    await idle.closed;
    await expect(proxy.call()).rejects.toThrow('ECONNREFUSED');
    held[0].end('ok');
    partial.send('TP/1.1\r\nHost: a\r\n\r\n');
    for (const { closed } of [slow, partial, late])
      expect(await closed).toMatch(/Connection: close\r\n\r\nok$/);
    await drained;
    await waitFor('upstream connections to close', () => upstream.sockets.size === 0);
  });

  test('draining cuts a stream only when it gives up', async () => {
    const { proxy, arrived } = await start();
    const client = await rawClient(proxy.port, get());
    const [, response] = await arrived;
    const giveUp = new AbortController();
    const drained = proxy.drain(giveUp.signal);
    response.write('still here');
    await client.received('still here');
    giveUp.abort();
    await Promise.all([drained, client.closed, once(response, 'close')]);
  });
});
