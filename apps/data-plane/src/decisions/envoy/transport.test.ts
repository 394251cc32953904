// What a gRPC client library never sends, written by hand on HTTP/2 streams.
import { once } from 'node:events';
import { connect, constants } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { deflateSync, gzipSync } from 'node:zlib';
import { compressionAlgorithms, status } from '@grpc/grpc-js';
import { waitFor } from '@weir/testing';
import { callEnvoyService as call, withHits } from '../test/envoy-client';
import { gatedLimiter, startNode, stopNodes } from '../test/node';
import { SHOULD_RATE_LIMIT } from './messages';

const shop = 'service: shop\nrules: [{ name: users, by: user, limit: 1000/hour }]';
const message = withHits('shop', { fields: { user: 'alice' } });
const framed = (bytes, compressed = 0, length = bytes.length) => {
  const prefix = Buffer.from([compressed, 0, 0, 0, 0]);
  prefix.writeUInt32BE(length, 1);
  return Buffer.concat([prefix, bytes]);
};
const whole = framed(message);
const countedSoFar = (node) => node.engine.service('shop').stats.allowed;

const sessions = [];
afterEach(async () => {
  for (const session of sessions.splice(0)) session.destroy();
  await stopNodes();
});

async function open(quota, options = {}, settings = {}) {
  const node = await startNode(quota, options);
  const session = connect(`http://127.0.0.1:${node.grpcPort}`, { settings }).on('error', () => {});
  sessions.push(session);
  await once(session, 'connect');
  function start(headers = {}, streamOptions = {}) {
    const grpc = { ':method': 'POST', ':path': SHOULD_RATE_LIMIT, 'content-type': 'application/grpc' };
    const stream = session.request({ ...grpc, ...headers }, streamOptions).on('error', () => {});
    const seen = {};
    const note = (fields) => Object.assign(seen, fields);
    stream.on('response', note).on('trailers', note).resume();
    const code = new Promise((resolve) => stream.on('close', () => resolve(Number(seen['grpc-status']))));
    const write = (bytes) => new Promise((resolve) => stream.write(bytes, resolve));
    return { stream, seen, code, write };
  }
  function codeOf(bytes, headers = {}) {
    const { stream, code } = start(headers);
    stream.end(bytes);
    return code;
  }
  /** Resolves once the server has read all that was sent before. */
  const flush = () => new Promise((resolve) => session.ping(resolve));
  return { node, session, start, codeOf, flush };
}

it('reads a message that is cut at any point, or at every one', async () => {
  const { node, start } = await open(shop);
  const cuts = [...whole.keys()].slice(1).map((at) => [whole.subarray(0, at), whole.subarray(at)]);
  cuts.push([...whole].map((byte) => Buffer.from([byte])));
  for (const pieces of cuts) {
    const { stream, code, write } = start();
    for (const piece of pieces) await write(piece);
    stream.end();
    expect(await code).toBe(status.OK);
  }
  expect(countedSoFar(node)).toBe(cuts.length);
});

it.each(['gzip', 'deflate'])("reads a real client's message in %s, and one of many frames", async (name) => {
  const node = await startNode(shop);
  const channel = { 'grpc.default_compression_algorithm': compressionAlgorithms[name] };
  const large = withHits('shop', { fields: { user: 'alice', padding: 'x'.repeat(900_000) } });
  expect((await call(node, large, { channel })).statuses[0].limitRemaining).toBe(999);
  expect((await call(node, large)).statuses[0].limitRemaining).toBe(998);
});

const gzip = { 'grpc-encoding': 'gzip' };
it.each([
  ['another method', whole, { ':path': '/grpc.health.v1.Health/Check' }, status.UNIMPLEMENTED],
  ['no message', Buffer.alloc(0), {}, status.UNIMPLEMENTED],
  ['two messages', Buffer.concat([whole, whole]), {}, status.UNIMPLEMENTED],
  ['half a prefix', whole.subarray(0, 3), {}, status.INTERNAL],
  ['half a message', whole.subarray(0, 12), {}, status.INTERNAL],
  ['a length of 4 GB', framed(message, 0, 2 ** 32 - 1), {}, status.RESOURCE_EXHAUSTED],
  ['gzip that grows past 1 MB', framed(gzipSync(Buffer.alloc(2e6)), 1), gzip, status.RESOURCE_EXHAUSTED],
  ['deflate that is called gzip', framed(deflateSync(message), 1), gzip, status.INTERNAL],
  ['an unknown encoding', framed(message, 1), { 'grpc-encoding': 'snappy' }, status.UNIMPLEMENTED],
  ['a timeout without a unit', whole, { 'grpc-timeout': '20' }, status.INTERNAL],
])('fails %s, counts nothing, and keeps the connection', async (_, bytes, headers, code) => {
  const { node, codeOf } = await open(shop, { maxWaiting: 1 });
  expect(await codeOf(bytes, headers)).toBe(code);
  expect(await codeOf(whole, { ...gzip, 'grpc-timeout': '99999999H' })).toBe(status.OK);
  expect([countedSoFar(node), node.logged]).toEqual([1, []]);
});

it('answers 415 to what is not gRPC, and outlives a client that speaks HTTP/1.1', async () => {
  const { node, start, codeOf } = await open(shop);
  const { stream, seen, code } = start({ 'content-type': 'application/json' });
  stream.end('{}');
  await code;
  expect(seen[':status']).toBe(415);
  const socket = connectTcp(node.grpcPort, '127.0.0.1').on('error', () => {});
  socket.resume().write('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n');
  await new Promise((resolve) => socket.on('close', resolve));
  expect(await codeOf(whole)).toBe(status.OK);
});

it.each([
  ['its own deadline', {}, { 'grpc-timeout': '30m' }],
  ["the server's bound", { transferTimeoutMs: 30 }, {}],
])('ends a stream that never ends at %s', async (_, options, headers) => {
  const { node, start } = await open(shop, options);
  const calls = [0, 3, 12, whole.length].map((sent) => {
    const { stream, code } = start(headers);
    if (sent > 0) stream.write(whole.subarray(0, sent));
    return code;
  });
  expect(await Promise.all(calls)).toEqual(Array(4).fill(status.DEADLINE_EXCEEDED));
  expect(countedSoFar(node)).toBe(0);
});

it('resets the stream of a caller that never takes its answer', async () => {
  const { start, flush } = await open(shop, { transferTimeoutMs: 500 }, { initialWindowSize: 0 });
  await flush();
  const { stream, code } = start();
  stream.end(whole);
  await code;
  expect(stream.rstCode).toBe(constants.NGHTTP2_CANCEL);
});

it("waits for a slow decision until the call's deadline, and without one for as long as it takes", async () => {
  const gate = gatedLimiter();
  const { codeOf } = await open(shop, { limiter: gate.limiter, transferTimeoutMs: 400 });
  const patient = codeOf(whole);
  expect(await codeOf(whole, { 'grpc-timeout': '600m' })).toBe(status.DEADLINE_EXCEEDED);
  gate.open();
  expect(await patient).toBe(status.OK);
});

it('forgets a call that is reset while it is sent, and keeps the place of one that is being decided', async () => {
  const gate = gatedLimiter();
  const { node, start, codeOf, flush } = await open(shop, { limiter: gate.limiter, maxWaiting: 1 });
  for (const sent of [12, whole.length]) {
    const abort = new AbortController();
    const { code, write } = start({}, { signal: abort.signal });
    await write(whole.subarray(0, sent));
    abort.abort();
    await code;
    await flush();
  }
  expect(gate.timeouts).toEqual([]);

  const { stream } = start();
  stream.end(whole);
  await waitFor('the call to wait', () => gate.timeouts.length === 1);
  stream.close(constants.NGHTTP2_CANCEL);
  await flush();
  expect(await codeOf(whole)).toBe(status.UNAVAILABLE);
  gate.open();
  expect(await codeOf(whole)).toBe(status.OK);
  expect(node.logged).toEqual([]);
});

it('holds 64 MB of half-sent messages at most, and frees them when their connection dies', async () => {
  const { node, session, start, codeOf } = await open(shop);
  const calls = Array.from({ length: 64 }, () => start());
  for (const { write } of calls) await write(framed(message, 0, 1024 * 1024));
  expect(await calls.at(-1).code).toBe(status.UNAVAILABLE);
  expect(await codeOf(whole)).toBe(status.OK);
  session.destroy();
  const large = withHits('shop', { fields: { user: 'alice', padding: 'x'.repeat(1_048_400) } });
  await waitFor('a large call to pass', () => call(node, large).catch(() => false));
});

it('sends GOAWAY when it drains, and answers a call that was half sent', async () => {
  const { node, session, start, flush } = await open(shop);
  const { stream, code, write } = start();
  await write(whole.subarray(0, 12));
  await flush();
  const drained = node.grpc.drain(new AbortController().signal);
  expect((await once(session, 'goaway'))[0]).toBe(constants.NGHTTP2_NO_ERROR);
  stream.end(whole.subarray(12));
  expect(await code).toBe(status.OK);
  await drained;
});

it('logs a fault of its own, and tells the caller nothing of it', async () => {
  const { node } = await open(shop);
  node.engine.isConfigured = () => JSON.parse('a secret');
  await expect(call(node, message)).rejects.toMatchObject({
    code: status.INTERNAL,
    details: 'The call failed; see the log.',
  });
  expect(node.logged).toEqual(['A gRPC call failed']);
});
