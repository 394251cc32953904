// A load generator for Envoy's rate limit call. It writes HTTP/2 frames itself, because node:http2's client is
// slower than the servers that it would measure, and h2load can send only one body, and so only one caller.
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { loadSync } from 'protobufjs';
import { FIRST_CALLER, keyOf, pathOf, SERVICE, type Workload } from '../workloads';
import { ensure } from './run';
import { CONNECTIONS, type Load } from './wrk';

const PROTO = join(__dirname, '../../apps/data-plane/src/decisions/envoy/rate-limit.proto');
const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
const FRAME_HEADER_BYTES = 9;
const [DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE] = [0, 1, 3, 4, 7, 8];
const [END_STREAM, ACK, END_HEADERS] = [1, 1, 4];
/** Room for a gigabyte of responses, which no round reaches. */
const WINDOW_INCREMENT = Buffer.from([0x40, 0, 0, 0]);

/** What Envoy sends, but for a longer deadline, so that a pause of the machine fails no call. */
const FIELDS = Object.entries({
  ':method': 'POST',
  ':scheme': 'http',
  ':authority': 'weir',
  ':path': '/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit',
  te: 'trailers',
  'grpc-timeout': '5000m',
  'content-type': 'application/grpc',
  'x-envoy-internal': 'true',
  'x-envoy-expected-rq-timeout-ms': '5000',
});
// In HPACK, the first call adds the fields to the server's table. Later ones name them by index, the newest being 62.
const FIRST_FIELDS = Buffer.from(
  FIELDS.flatMap((field) => [0x40, ...field.flatMap((text) => [text.length, ...Buffer.from(text)])]),
);
const INDEXED_FIELDS = Buffer.from(FIELDS.map((_, at) => 0x80 + 61 + FIELDS.length - at));

function frame(type: number, flags: number, stream: number, payload: Buffer = Buffer.alloc(0)): Buffer[] {
  const header = Buffer.allocUnsafe(FRAME_HEADER_BYTES);
  header.writeUInt32BE((payload.length << 8) | type);
  header.writeUInt8(flags, 4);
  header.writeUInt32BE(stream, 5);
  return [header, payload];
}

function messagesOf(workload: Workload): Buffer[] {
  const type = loadSync(PROTO).lookupType('RateLimitRequest');
  return Array.from({ length: workload.callers }, (_, index) => {
    const fields = { method: 'GET', path: pathOf(workload), api_key: keyOf(FIRST_CALLER + index) };
    const entries = Object.entries(fields).map(([key, value]) => ({ key, value }));
    const message = type.encode({ domain: SERVICE, descriptors: [{ entries }] }).finish();
    const prefixed = Buffer.concat([Buffer.alloc(5), message]);
    prefixed.writeUInt32BE(message.length, 1);
    return prefixed;
  });
}

/** Calls as Envoy does, with many streams on one connection. Every call must be answered with a message. */
export function callEnvoyService(
  address: string,
  workload: Workload,
): (seconds: number) => Promise<Pick<Load, 'requests' | 'seconds'>> {
  const messages = messagesOf(workload);
  const { hostname, port } = new URL(`http://${address}`);
  let nextCaller = 0;

  return async (seconds) => {
    const socket = connect({ host: hostname, port: Number(port), noDelay: true });
    const startedAt = performance.now();
    let [sent, answered, ended] = [0, 0, 0];
    let unread: Buffer = Buffer.alloc(0);

    function send(frames: Buffer[]): void {
      const goesOn = performance.now() - startedAt < seconds * 1000;
      for (; goesOn && sent - ended < CONNECTIONS; sent++) {
        const stream = 2 * sent + 1;
        frames.push(...frame(HEADERS, END_HEADERS, stream, sent === 0 ? FIRST_FIELDS : INDEXED_FIELDS));
        frames.push(...frame(DATA, END_STREAM, stream, messages[nextCaller++ % messages.length]));
      }
      if (sent === ended) socket.destroy();
      else if (frames.length > 0) socket.write(Buffer.concat(frames));
    }

    socket.on('data', (bytes) => {
      const replies: Buffer[] = [];
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= FRAME_HEADER_BYTES) {
        const [length, type, flags] = [unread.readUIntBE(0, 3), unread[3], unread[4]!];
        if (unread.length < FRAME_HEADER_BYTES + length) break;
        if (type === DATA && length > 0) answered++;
        else if (type === HEADERS && flags & END_STREAM) ended++;
        else if (type === SETTINGS && !(flags & ACK)) replies.push(...frame(SETTINGS, ACK, 0));
        else if (type === RST_STREAM || type === GOAWAY) socket.destroy();
        unread = unread.subarray(FRAME_HEADER_BYTES + length);
      }
      send(replies);
    });
    send([PREFACE, ...frame(SETTINGS, 0, 0), ...frame(WINDOW_UPDATE, 0, 0, WINDOW_INCREMENT)]);
    await once(socket, 'close');
    ensure(answered === sent && ended === sent, `${answered} of ${sent} gRPC calls were answered`);
    return { requests: sent, seconds: (performance.now() - startedAt) / 1000 };
  };
}
