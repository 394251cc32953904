import type { Socket } from 'node:net';
import { Client } from 'undici';
import type { Egress } from '../egress';
import { maxResponseHead } from '../lane';
import { idleMarginMs, maxIdleMs, type Connection } from './connection-pool';

export interface UndiciConnection extends Connection {
  readonly client: Client;
  /** A request has gone out, and nothing of its response has come. */
  awaitsResponse: boolean;
}

const continueResponses = /^(?:HTTP\/1\.1 100(?:.*\r\n)+?\r\n)*/;

/** Some servers send `100 Continue` unasked, which undici would take for a broken response. */
function skipContinue(connection: UndiciConnection): void {
  const chunk = connection.awaitsResponse ? (connection.socket.read() as Buffer | null) : null;
  if (chunk === null) return;
  const skipped = continueResponses.exec(chunk.toString('latin1', 0, 1024))?.[0].length ?? 0;
  if (skipped === chunk.length) return;
  connection.awaitsResponse = false;
  connection.socket.unshift(chunk.subarray(skipped));
}

/**
 * An undici client that is tied to one socket. Its own pools don't say whether a connection was reused, which
 * decides whether a request may be sent again.
 */
export async function openUndiciConnection(
  egress: Egress,
  url: URL,
  timeoutMs: number,
): Promise<UndiciConnection> {
  const socket = await egress.connect(url, timeoutMs);
  let unused: Socket | undefined = socket;
  // TLS is the socket's business. Told of it, undici would reconnect whenever the Host header changes.
  const client = new Client(`http://${url.host}`, {
    connect: (_options, connected) => {
      const given = unused;
      unused = undefined;
      queueMicrotask(() =>
        given ? connected(null, given) : connected(new Error('it closed the connection'), null),
      );
    },
    headersTimeout: 0,
    bodyTimeout: 0,
    keepAliveTimeout: maxIdleMs,
    keepAliveTimeoutThreshold: idleMarginMs,
    maxHeaderSize: maxResponseHead,
  });
  const connection = { socket, client, idleUntil: 0, awaitsResponse: false };
  const onReadable = (): void => skipContinue(connection);
  socket.on('readable', onReadable);
  // After an upgrade the socket is piped, which a `readable` listener would stall.
  client.once('disconnect', () => socket.off('readable', onReadable));
  return connection;
}
