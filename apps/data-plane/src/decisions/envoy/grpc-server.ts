import { createServer, type Socket } from 'node:net';
import { Server, ServerCredentials, status, type sendUnaryData, type ServerUnaryCall } from '@grpc/grpc-js';
import type { Listener } from '../../listener';
import { isLoopback, tokenCheck, TOKEN_HEADER } from '../access';
import { MAX_WAITING, type DecisionOptions } from '../options';
import { encodeResponse, SHOULD_RATE_LIMIT, type RateLimitResponse } from './messages';
import { CallError, RateLimitService } from './rate-limit-service';

type Call = ServerUnaryCall<Buffer, RateLimitResponse>;

const MAX_MESSAGE_BYTES = 1024 * 1024;

export function createGrpcServer(options: DecisionOptions): Listener {
  const { engine, token, log, maxWaiting = MAX_WAITING } = options;
  const service = new RateLimitService(engine, log);
  const isToken = tokenCheck(token);
  let callsInFlight = 0;

  async function answer(call: Call): Promise<RateLimitResponse> {
    const peer = call.getPeer().replace(/:\d+$/, '');
    if (!isLoopback(peer) && !isToken(call.metadata.get(TOKEN_HEADER)[0]?.toString())) {
      throw new CallError(status.UNAUTHENTICATED, `Send WEIR_CHECK_TOKEN as the metadata ${TOKEN_HEADER}.`);
    }
    if (callsInFlight >= maxWaiting) {
      throw new CallError(status.UNAVAILABLE, 'The rate limiter is overloaded.');
    }
    callsInFlight++;
    try {
      return await service.shouldRateLimit(call.request, peer, Number(call.getDeadline()) - Date.now());
    } finally {
      callsInFlight--;
    }
  }

  function handle(call: Call, reply: sendUnaryData<RateLimitResponse>): void {
    answer(call).then(
      (response) => reply(null, response),
      (error: unknown) => {
        if (error instanceof CallError) return reply(error);
        log.error({ err: error }, 'A gRPC call failed');
        reply({ code: status.INTERNAL, details: 'The call failed; see the log.' });
      },
    );
  }

  const grpc = new Server({
    'grpc.enable_channelz': 0,
    'grpc.max_concurrent_streams': MAX_WAITING,
    'grpc.max_receive_message_length': MAX_MESSAGE_BYTES,
  });
  // The service decodes, so that bad bytes are the caller's fault and not an INTERNAL error.
  grpc.register(SHOULD_RATE_LIMIT, handle, encodeResponse, (bytes) => bytes, 'unary');

  // grpc-js would bind a port of its own, which cluster workers cannot share.
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    injector.injectConnection(socket);
  });

  return {
    server,
    async drain(giveUp) {
      const closed = new Promise((resolve) => server.close(resolve));
      // Sends GOAWAY. A connection then closes once its calls are answered.
      injector.destroy();
      const cut = (): void => sockets.forEach((socket) => socket.destroy());
      if (giveUp.aborted) cut();
      giveUp.addEventListener('abort', cut, { once: true });
      await closed;
    },
  };
}
