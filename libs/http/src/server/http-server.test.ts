import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import { waitFor } from '@weir/testing';
import { answersIn, get, last, says, startServer, statusesIn } from '../test/sockets';

function echo(stream) {
  let body = '';
  stream.readBody({
    onRequestData: (bytes) => Boolean((body += bytes)),
    onRequestEnd: () => stream.answer(says(stream.request.target + body)),
  });
}

const sized = 'POST /b HTTP/1.1\r\nContent-Length: 2\r\n\r\n+1';
const chunked = 'POST /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n+2\r\n0\r\nX-Sum: 1\r\n\r\n';

test('requests split at any byte get the same answers', async () => {
  const { open } = await startServer(echo);
  const text = get('/a') + sized + chunked + last;
  for (let cut = 1; cut < text.length; cut++) {
    const client = await open(text.slice(0, cut));
    while (!client.isRead()) await nextTurn();
    client.send(text.slice(cut));
    expect(answersIn(await client.closed)).toEqual(['/a', '/b+1', '/c+2', '/last']);
  }
});

test('nothing is served after a request that closes the connection', async () => {
  const { open, http } = await startServer(echo);
  expect(answersIn(await (await open(last + get())).closed)).toEqual(['/last']);
  expect(http.requestCount).toBe(1);
});

test('a 417 for an upload closes the connection, since the client may send the body or not', async () => {
  const { open } = await startServer(echo);
  const head = 'POST / HTTP/1.1\r\nExpect: 100-continue, more\r\nContent-Length: 1\r\n\r\n';
  expect(statusesIn(await (await open(`${head}A${last}`)).closed)).toEqual([417]);
});

test('HTTP/1.0 keeps its connection only if it asks, and is never told to continue', async () => {
  const { open } = await startServer(echo);
  const kept =
    'PUT /a HTTP/1.0\r\nConnection: Keep-Alive\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n!';
  const text = await (await open(`${kept}GET /b HTTP/1.0\r\n\r\n${get()}`)).closed;
  expect(text).toMatch(
    /^HTTP\/1.1 200 .*Connection: keep-alive\r\n\r\n<\/a!>.*Connection: close\r\n\r\n<\/b>$/s,
  );
});

test('an answer has the length of its body in UTF-8, and to HEAD no body', async () => {
  const { open } = await startServer((stream) => stream.answer(says('é')));
  const text = await (await open(get() + last.replace('GET', 'HEAD'))).closed;
  expect(text).toMatch(/Content-Length: 4\r\n\r\n<\xc3\xa9>.*Content-Length: 4\r\n.*\r\n\r\n$/s);
});

test('a client that closes its sending side still gets what can be answered at once', async () => {
  const { open } = await startServer(echo);
  const client = await open();
  client.socket.end(get('/a') + sized);
  expect(answersIn(await client.closed)).toEqual(['/a', '/b+1']);
});

test('a handler that throws costs one connection', async () => {
  const handler = jest.fn(echo).mockImplementationOnce(() => {
    throw new Error('planted');
  });
  const { open, errors, http } = await startServer(handler);
  expect(statusesIn(await (await open(get() + get())).closed)).toEqual([500]);
  expect(answersIn(await (await open(last)).closed)).toEqual(['/last']);
  expect(errors).toEqual(['planted']);
  await waitFor('both to close', () => http.connectionCount === 0);
});

test('a stream that has ended writes nothing into the next response', async () => {
  const streams = [];
  const { open } = await startServer((stream) => {
    for (const earlier of streams) {
      earlier.answer(says('late'));
      earlier.write(Buffer.from('<late>'));
      earlier.destroy();
    }
    streams.push(stream);
    echo(stream);
  });
  expect(answersIn(await (await open(get('/a') + last)).closed)).toEqual(['/a', '/last']);
});

test('a client that pipelines without reading is served only as fast as it reads', async () => {
  const big = says('a'.repeat(1 << 20));
  const { open, http } = await startServer((stream) => stream.answer(big));
  const client = await open();
  client.socket.pause();
  client.send(get().repeat(39) + last);
  await waitFor('the first answers', () => http.requestCount > 0);
  expect(http.requestCount).toBeLessThan(20);
  client.socket.resume();
  expect(statusesIn(await client.closed)).toHaveLength(40);
});

test('neither a head nor an unwanted body can be dripped for ever', async () => {
  const { open } = await startServer((stream) => stream.answer(says('no')), { clientTimeoutMs: 200 });
  const clients = [await open('GET /'), await open('POST / HTTP/1.1\r\nContent-Length: 99999\r\n\r\n')];
  const drip = setInterval(() => clients.forEach(({ send }) => send('a')), 20);
  const texts = await Promise.all(clients.map(({ closed }) => closed)).finally(() => clearInterval(drip));
  expect(texts.map(statusesIn)).toEqual([[408], [200]]);
});

function certificate(name) {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout -`;
  const pem = execFileSync('openssl', command.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  return { key: pem, cert: pem };
}

test('a new certificate serves new connections and leaves open ones alone; a broken one changes nothing', async () => {
  const { port, http } = await startServer(echo, { tls: certificate('old') });
  async function handshake() {
    const socket = connectTls({ host: '127.0.0.1', port, rejectUnauthorized: false });
    await once(socket, 'secureConnect');
    return { socket, name: socket.getPeerCertificate().subject.CN };
  }
  const before = await handshake();
  http.setSecureContext(certificate('new'));
  expect(() => http.setSecureContext({ cert: 'junk', key: 'junk' })).toThrow();
  const after = await handshake();
  expect([before.name, after.name]).toEqual(['old', 'new']);
  for (const { socket } of [before, after]) {
    socket.write(last);
    expect(answersIn((await socket.toArray()).join(''))).toEqual(['/last']);
  }
});

test('a TLS handshake that stalls is let go', async () => {
  const { open, http } = await startServer(echo, { tls: certificate('a'), clientTimeoutMs: 100 });
  expect(await (await open('\x16\x03\x01')).closed).toBe('');
  await waitFor('it to be forgotten', () => http.connectionCount === 0);
});
