// The real connections on sockets that the test feeds, so that input can be cut at any byte.
import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ClientConnection } from '../client/client-connection';
import { ServerConnection } from '../server/server-connection';

export const bytes = (text) => Buffer.from(text, 'latin1');

export function inMemorySocket() {
  const socket = Object.assign(
    new Duplex({
      read() {},
      writev(chunks, done) {
        for (const { chunk } of chunks) socket.written += chunk.toString('latin1');
        done();
      },
    }),
    { written: '' },
  );
  return socket;
}

/** The requests that a server reads to their end, and the status with which it refuses the next. */
export function readRequests(pieces: Iterable<string>, maxHeadBytes = 16_384) {
  const requests = [];
  const socket = inMemorySocket();
  const connection = new ServerConnection(socket, '', {
    isDraining: false,
    maxHeadBytes,
    clientTimeoutMs: 1000,
    onClose() {},
    onError(error) {
      throw error;
    },
    onRequest(stream) {
      const { method, target, version, fields } = stream.request;
      const read = { method, target, version, headers: fields.toList(), body: '' };
      stream.readBody({
        onRequestData: (data) => Boolean((read.body += data.toString('latin1'))),
        onRequestEnd() {
          requests.push(read);
          stream.answer({ status: 204, headers: [], body: '' });
        },
      });
    },
  });
  for (const piece of pieces) {
    socket.emit('data', bytes(piece));
    connection.processInput();
  }
  const refusal = /HTTP\/1\.1 ([45]\d\d) /.exec(socket.written)?.[1];
  return { requests, refusal: refusal && Number(refusal), isClosed: socket.writableEnded };
}

/** The response that a client reads before the server closes. Nothing, if it fails. */
export async function readResponse(method, pieces: Iterable<string>) {
  const socket = inMemorySocket();
  let onread;
  const connection = await ClientConnection.open(async (given) => (onread = given) && socket);
  const read = { interim: [], status: 0, headers: [], body: '', trailers: undefined };
  connection.send(
    { method, target: '/', host: 'a', headers: '', framing: 0 },
    {
      onInterimResponse: ({ status }) => read.interim.push(status),
      onResponseHead: ({ status, fields }) => Object.assign(read, { status, headers: fields.toList() }),
      onResponseData: (data) => (read.body += data.toString('latin1')),
      onResponseEnd: (trailers) => (read.trailers = trailers?.toList() ?? []),
      onResponseError() {},
      onHandlerError(error) {
        throw error;
      },
      onServerDrain() {},
    },
  );
  await nextTurn();
  for (const piece of pieces) {
    const length = onread.buffer.write(piece, 'latin1');
    onread.callback(length);
    // Another connection's read.
    onread.buffer.fill('\n', 0, length + 1);
  }
  const { isReusable } = connection;
  socket.emit('end');
  return read.trailers && { ...read, isReusable };
}
