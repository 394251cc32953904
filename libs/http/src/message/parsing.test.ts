import { ByteQueue } from '../io/byte-queue';
import { readRequests, readResponse } from '../test/in-memory';
import { readHeaderName } from './header-names';
import { LineReader } from './line-reader';
import { readRequestHead } from './request-head';

const post = (lines, body = '') => `POST / HTTP/1.1\r\nHost: a\r\n${lines}\r\n${body}`;
const chunked = (body) => post('Transfer-Encoding: chunked\r\n', body);

test.each([
  ['a bare CR before a name', 'GET / HTTP/1.1\r\nHost: x\r\n\rA: b\r\n\r\n', 400],
  ['bare LFs', 'GET / HTTP/1.1\nHost: a\n\n', 400],
  ['a folded line', post('X: a\r\n b\r\n'), 400],
  ['a line without a colon', post('X\r\nY: 1\r\n'), 400],
  ['a NUL', post('X: \0\r\n'), 400],
  ['a method in lower case', 'get / HTTP/1.1\r\n\r\n', 400],
  ['no version', 'GET /\r\n', 400],
  ["HTTP/2's preface", 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n', 400],
  ['a TLS handshake', '\x16\x03\x01', 400],
  ['two Hosts', post('host: a\r\n'), 400],
  ['the same length twice', post('Content-Length: 1\r\nContent-Length: 1\r\n', 'a'), 400],
  ['a signed length', post('Content-Length: +1\r\n', 'a'), 400],
  ['a length past 2^53', post('Content-Length: 9007199254740993\r\n'), 400],
  ['chunked twice', post('Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n'), 400],
  ['a coding after chunked', post('Transfer-Encoding: chunked, gzip\r\n'), 400],
  ['an empty coding', post('Transfer-Encoding:\r\n'), 400],
  ['a coding before chunked', post('Transfer-Encoding: gzip, chunked\r\n'), 501],
  ['a padded chunk size', chunked('1 \r\na\r\n0\r\n\r\n'), 400],
  ['a chunk size past 2^53', chunked('10000000000000001\r\na\r\n0\r\n\r\n'), 400],
  ['an LF in a chunk extension', chunked('1;a\nb\r\na\r\n0\r\n\r\n'), 400],
  ['an open quote in a chunk extension', chunked('1;a="\r\na\r\n0\r\n\r\n'), 400],
  ['a chunk that overruns', chunked('1\r\nab'), 400],
  ['a length among the trailers', chunked('0\r\nContent-Length: 5\r\n\r\n'), 400],
  ['endless trailers', chunked(`0\r\n${'X: a\r\n'.repeat(3000)}`), 431],
  ['an endless chunk extension', chunked(`1;${'a'.repeat(17_000)}`), 431],
])('a request with %s is refused at once, and nothing after it is read', (_what, text, refusal) => {
  for (const pieces of [[text], text, [`${text}GET / HTTP/1.1\r\n\r\n`]]) {
    expect(readRequests(pieces)).toEqual({ requests: [], refusal, isClosed: true });
  }
});

test('a head may fill its bound to the byte', () => {
  const head = (length) => `${'GET / HTTP/1.1\r\nX: '.padEnd(length - 4, 'a')}\r\n\r\n`;
  expect(readRequests(head(100) + head(100), 100).requests).toHaveLength(2);
  expect(readRequests(head(101), 100).refusal).toBe(431);
});

test('a method that node:http lacks and a target in UTF-8 are read', () => {
  expect(readRequests(['VERSION-CONTROL /caf\xc3\xa9 HTTP/1.1\r\n\r\n']).requests).toMatchObject([
    { method: 'VERSION-CONTROL', target: '/caf\xc3\xa9' },
  ]);
});

test.each(['0000000000000002', '2   ', '   2', '2 ;a', '2;"'])(
  "a response's chunk size may be %j",
  async (size) => {
    const text = `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${size}\r\nok\r\n0 \r\n\r\n`;
    expect(await readResponse('GET', text)).toMatchObject({ body: 'ok', isReusable: true });
  },
);

test('a head that drips in costs a constant number of looks and copies for each byte', () => {
  const head = `GET /${'a'.repeat(4000)} HTTP/1.1\r\n${'X: a\r\n'.repeat(1000)}Y: ${'a'.repeat(4000)}\r\n\r\n`;
  const queue = new ByteQueue();
  let work = 0;
  const counting = (bytes) => new Proxy({}, { get: (_, at) => ++work && bytes[at] });
  const input = new Proxy(queue, { get: (_, key) => (key === 'bytes' ? counting(queue.bytes) : queue[key]) });
  input.peekText = (length) => (work += length) && ByteQueue.prototype.peekText.call(queue, length);
  const lines = new LineReader(input, 16_384);
  let read;
  for (const byte of Buffer.from(head)) {
    const before = queue.bytes;
    queue.push(Buffer.of(byte));
    if (queue.bytes !== before) work += queue.bytes.length;
    read = lines.readHead(/^GET /, 'request line');
  }
  expect(read.text).toBe(head.slice(0, -2));
  expect(work).toBeLessThan(8 * head.length);
});

test('header lines are passed on in one form, however they were spaced', () => {
  const input = new ByteQueue();
  input.push(Buffer.from('GET / HTTP/1.1\r\nA:1\r\nDrop: 2\r\nb: \t3 4 \r\nC:\r\nEdit: 5\r\n\r\n'));
  const { fields } = readRequestHead(new LineReader(input, 100), '').request;
  const edit = (name) => (name === 'edit' ? '6' : name !== 'drop');
  expect(fields.toLines(edit)).toBe('A: 1\r\nb: 3 4\r\nC: \r\nEdit: 6\r\n');
});

test('more names than the cache holds are each read as themselves', () => {
  const names = Array.from({ length: 10_000 }, (_, index) => `X-${index.toString(36).toUpperCase()}`);
  for (const name of [...names, ...names, '__proto__', '7', 'N'.repeat(100)]) {
    const line = Buffer.from(`${name}: 1`);
    if (readHeaderName(line, 0, line.length) !== name.toLowerCase()) throw new Error(`${name} was misread`);
  }
  expect(() => readHeaderName(Buffer.from('7'), 0, 1)).toThrow('no valid name');
});
