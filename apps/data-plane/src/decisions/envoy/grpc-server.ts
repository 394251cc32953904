import {
  createServer,
  type IncomingHttpHeaders,
  type ServerHttp2Session,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Socket } from 'node:net';
import type { Listener } from '../../listener';
import { isLoopback, tokenCheck, TOKEN_HEADER } from '../access';
import { MAX_WAITING, type DecisionOptions } from '../options';
import { GrpcCode, GrpcError } from './grpc-error';
import { SHOULD_RATE_LIMIT } from './messages';
import { RateLimitService } from './rate-limit-service';
import { failCall, UnaryCall, type UnaryMethod } from './unary-call';

const TRANSFER_TIMEOUT_MS = 10_000;
const MAX_BUFFERED_BYTES = 64 * 1024 * 1024;
/** Node's default of 10 MB would refuse streams before `MAX_WAITING` of them are open. */
const MAX_SESSION_MEGABYTES = 128;

/** Resets and broken connections are the caller's doing, and end in `close` like any other. */
function ignore(): void {}

/** Serves Envoy's `ShouldRateLimit`. */
export function createGrpcServer(options: DecisionOptions & { transferTimeoutMs?: number }): Listener {
  const { engine, token, log, maxWaiting = MAX_WAITING, transferTimeoutMs = TRANSFER_TIMEOUT_MS } = options;
  const service = new RateLimitService(engine, log);
  const isToken = tokenCheck(token);
  const method: UnaryMethod = {
    callsInFlight: 0,
    bytesLeft: MAX_BUFFERED_BYTES,
    transferTimeoutMs,
    answer: (request, peer, timeLeftMs) => service.shouldRateLimit(request, peer, timeLeftMs),
    onUnexpectedError: (error) => log.error({ err: error }, 'A gRPC call failed'),
  };

  function admit(headers: IncomingHttpHeaders, peer: string): void {
    if (headers[':path'] !== SHOULD_RATE_LIMIT) {
      throw new GrpcError(GrpcCode.UNIMPLEMENTED, `The only method here is ${SHOULD_RATE_LIMIT}.`);
    }
    if (!isLoopback(peer) && !isToken(headers[TOKEN_HEADER] as string | undefined)) {
      throw new GrpcError(GrpcCode.UNAUTHENTICATED, `Send WEIR_CHECK_TOKEN as the metadata ${TOKEN_HEADER}.`);
    }
    if (method.callsInFlight >= maxWaiting) {
      throw new GrpcError(GrpcCode.UNAVAILABLE, 'The rate limiter is overloaded.');
    }
  }

  function onStream(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, peer: string): void {
    stream.on('error', ignore);
    if (stream.closed || stream.destroyed) return;
    if (!headers['content-type']?.startsWith('application/grpc')) {
      return stream.respond({ ':status': 415 }, { endStream: true });
    }
    try {
      admit(headers, peer);
      new UnaryCall(method, stream, headers, peer);
    } catch (error) {
      failCall(stream, error as GrpcError);
    }
  }

  const server = createServer({
    settings: { maxConcurrentStreams: MAX_WAITING },
    maxSessionMemory: MAX_SESSION_MEGABYTES,
  });
  const sockets = new Set<Socket>();
  const sessions = new Set<ServerHttp2Session>();
  server.on('connection', (socket: Socket) =>
    sockets.add(socket.once('close', () => sockets.delete(socket))),
  );
  server.on('session', (session) => {
    sessions.add(session.once('close', () => sessions.delete(session)));
    const peer = session.socket.remoteAddress ?? '';
    session.on('stream', (stream, headers) => onStream(stream, headers, peer));
  });

  return {
    server,
    async drain(giveUp) {
      const closed = new Promise((resolve) => server.close(resolve));
      // Sends GOAWAY. A connection then closes once its calls are answered.
      for (const session of sessions) session.close();
      const cut = (): void => sockets.forEach((socket) => socket.destroy());
      if (giveUp.aborted) cut();
      giveUp.addEventListener('abort', cut, { once: true });
      await closed;
    },
  };
}
