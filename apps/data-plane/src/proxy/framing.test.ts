import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { waitFor } from '@weir/testing';
import {
  get,
  httpUpstream,
  ok,
  rawClient,
  rawUpstream,
  readWhole,
  recordingUpstream,
  selfSignedPem,
  serve,
  startProxy,
} from './test/harness';

const post = (path, framing) => `POST ${path} HTTP/1.1\r\nHost: a\r\n${framing}\r\n\r\n`;
const chunked = `${post('/chunked', 'Transfer-Encoding: chunked')}2;x=y\r\nab\r\n1\r\nc\r\n0\r\nX-Sum: 1\r\n\r\n`;

test('an upload in pieces keeps its order behind a slow GET and a chunked POST', async () => {
  const bodies = [];
  let slow;
  const upstream = await httpUpstream(async (request, response) => {
    bodies.push((await buffer(request)).toString('latin1'));
    if (request.url === '/slow') slow = response;
    else response.end();
  });
  const proxy = await startProxy({ upstream: upstream.url });
  const upload = randomBytes(120_000).toString('latin1');
  const head = post('/', `Connection: close\r\nContent-Length: ${upload.length}`);
  const client = await rawClient(proxy.port, get('/slow') + chunked + head);
  await waitFor('the slow request', () => slow);
  for (let at = 0; at < upload.length; at += 4000) {
    client.send(upload.slice(at, at + 4000));
    if (at === 100_000) slow.end();
    await nextTurn();
  }
  await client.closed;
  expect([client.statuses(), bodies]).toEqual([
    [200, 200, 200],
    ['', 'abc', upload],
  ]);
});

test('requests that are cut at any byte reach the upstream the same, over one connection', async () => {
  const upstream = await recordingUpstream();
  const proxy = await startProxy({ upstream: upstream.url });
  const text = `${post('/sized', 'Content-Length: 2')}hi${chunked}${get('/', 'Connection: close\r\n')}`;
  for (let cut = 1; cut < text.length; cut++) {
    const accepted = once(proxy.server, 'connection');
    const client = await rawClient(proxy.port, text.slice(0, cut));
    const [socket] = await accepted;
    while (socket.bytesRead < cut) await nextTurn();
    client.send(text.slice(cut));
    await client.closed;
    expect(upstream.seen.splice(0).map(({ body }) => body)).toEqual(['hi', 'abc', '']);
  }
  expect(upstream.accepted).toBe(1);
});

test.each([
  ['a bare CR before a header', 'GET / HTTP/1.1\r\nHost: x\r\n\rA: b\r\n\r\n'],
  ['a bare LF', 'GET / HTTP/1.1\r\nHost: x\nA: b\r\n\r\n'],
  ['no Host', 'GET / HTTP/1.1\r\n\r\n'],
  ['a chunk that is longer than it says', chunked.replace('ab', 'abX')],
])('a request with %s gets a 400, and nothing after it is read', async (_what, text) => {
  const upstream = await recordingUpstream();
  const proxy = await startProxy({ upstream: upstream.url });
  const client = await rawClient(proxy.port, text + get('/behind'));
  await client.closed;
  expect([client.statuses(), upstream.seen]).toEqual([[400], []]);
});

test('an empty body keeps its length, which the client may have signed', async () => {
  const upstream = await recordingUpstream();
  const proxy = await startProxy({ upstream: upstream.url });
  const sized = get('/', 'Content-Length: 0\r\n');
  const requests = [sized.replace('GET', 'DELETE'), sized.replace('GET', 'POST'), sized];
  await (
    await rawClient(proxy.port, requests.join('') + get('/', 'Connection: close\r\n'))
  ).closed;
  expect(upstream.seen.map(({ headers }) => headers['content-length'])).toEqual(['0', '0', '0', undefined]);
});

const inChunks = (size) => `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${size}\r\nok\r\n0\r\n\r\n`;

test.each([
  ['a chunk size of 16 digits', inChunks('0000000000000002')],
  ['a chunk size padded with spaces', inChunks('2   ')],
  ['an empty line first', `\r\n${ok()}`],
  ['a 103 and then a 100', `HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n${ok()}`],
])('a response with %s is passed on', async (_what, text) => {
  const upstream = await rawUpstream((socket) => socket.write(text));
  const proxy = await startProxy({ upstream: upstream.url });
  for (const init of [{}, { method: 'POST', headers: { 'transfer-encoding': 'chunked' }, body: 'data' }]) {
    expect(await proxy.call('/', init)).toMatchObject({ status: 200, body: 'ok' });
  }
});

test('50 HEADs take one upstream connection', async () => {
  const upstream = await httpUpstream((_request, response) => response.setHeader('Content-Length', 5).end());
  const proxy = await startProxy({ upstream: upstream.url });
  for (let turn = 0; turn < 50; turn++) expect((await proxy.call('/', { method: 'HEAD' })).status).toBe(200);
  expect(upstream.accepted).toBe(1);
});

describe.each(['http', 'https'])(
  'an %s upstream that answers 413 and closes with the upload unread',
  (scheme) => {
    const pem = selfSignedPem();
    test.each(['Content-Length: 3\r\n', ''])('is heard every time, with %j', async (length) => {
      const refuse = (socket) =>
        socket
          .on('error', () => {})
          .once('data', () =>
            socket.pause().write(`HTTP/1.1 413 No\r\n${length}\r\nbig`, () => socket.destroy()),
          );
      const { port } = await serve(
        scheme === 'http' ? createServer(refuse) : createTlsServer({ key: pem, cert: pem }, refuse),
      );
      const proxy = await startProxy({ upstream: `${scheme}://localhost:${port}` }, { ca: pem });
      const body = Buffer.alloc(5 << 20);
      for (let turn = 0; turn < 10; turn++) {
        const upload = proxy.begin('/', { method: 'POST' }).end(body);
        expect(await readWhole((await once(upload, 'response'))[0])).toMatchObject({
          status: 413,
          body: 'big',
        });
        await waitFor('the upload to end', () => upload.writableFinished);
      }
    });
  },
);
