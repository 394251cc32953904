import { ServerResponse, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import type { Engine } from '@weir/engine';
import type { Logger } from '@weir/runtime';
import type { Egress } from '../egress';
import { createFront, defaultClientTimeoutMs, type LeanHandler } from '../lane';
import type { Listener } from '../listener';
import type { Arrival } from './forwarded-headers';
import type { Gateway, ProxyStats } from './gateway';
import { GeneralExchange, type ClientAwaits } from './general-exchange';
import { InFlight } from './in-flight';
import { LeanExchange } from './lean-exchange';
import { Upstreams } from './upstreams';

export type { ProxyStats };

export interface ProxyOptions {
  engine: Engine;
  egress: Egress;
  log: Logger;
  /** The listener's certificate and key. */
  tls?: SecureContextOptions;
  /** Past this many requests at once, further ones get a 503. */
  maxInFlight?: number;
  /** How long a client may stall, sending or reading. */
  clientTimeoutMs?: number;
  /** False sends every request through node:http. */
  leanLane?: boolean;
}

export interface ProxyListener extends Listener {
  stats(): ProxyStats;
}

/** node:http makes no response for a handshake, but most ways in which one can end need it. */
function handshakeResponse(request: IncomingMessage, socket: Socket): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on('drain', () => response.emit('drain')).on('end', () => socket.destroySoon());
  return response.on('finish', () => socket.destroySoon());
}

export function createProxy(options: ProxyOptions): ProxyListener {
  const { engine, egress, log, tls } = options;
  const { maxInFlight = 10_000, clientTimeoutMs = defaultClientTimeoutMs, leanLane = true } = options;
  const gateway: Gateway = {
    engine,
    egress,
    log,
    clientTimeoutMs,
    upstreams: new Upstreams(egress, log),
    inFlight: new InFlight(maxInFlight),
    totals: { upstreamFailures: 0, upstreamTimeouts: 0, retries: 0, shed: 0 },
  };
  const arrival: Arrival = { version: '1.1', scheme: tls ? 'https' : 'http' };
  const lean: LeanHandler = (request, body, reply) =>
    new LeanExchange(gateway, request, arrival, body, reply).start();
  const general = (
    request: IncomingMessage,
    response: ServerResponse,
    awaited: ClientAwaits = 'response',
  ): void => new GeneralExchange(gateway, arrival.scheme, request, response, awaited).start();

  const front = createFront({
    log,
    tls,
    clientTimeoutMs,
    // An upload may take as long as it needs, if it keeps moving.
    requestTimeoutMs: 0,
    lean: leanLane ? lean : undefined,
    general,
    expectsContinue: (request, response) => general(request, response, 'continue'),
    webSocket: (request, socket) => general(request, handshakeResponse(request, socket), 'websocket'),
  });
  return {
    server: front.server,
    stats: () => ({ inFlight: gateway.inFlight.size, ...gateway.totals }),
    async drain(giveUp) {
      await front.drain(giveUp);
      await gateway.inFlight.drain(giveUp);
      gateway.upstreams.close();
    },
  };
}
