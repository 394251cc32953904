import * as http from 'node:http';
import * as https from 'node:https';
import { Server as NetServer, type Socket } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import type { Logger } from '@weir/runtime';
import { Fields, problem, sendAnswer, type HttpRequest } from '@weir/http';
import type { Listener } from '../listener';
import { waitForIdle } from '../wait-for-idle';
import { GeneralConnection } from './general-connection';
import { LeanConnection, type Lane, type LeanHandler, type Reply } from './lean-connection';
import { Watchlist } from './watchlist';
import { headerLines } from './wire';

export interface FrontOptions {
  log: Logger;
  /** Serves whole, plain HTTP/1.1 requests. Without it, `general` gets them too. */
  lean?: LeanHandler;
  general: http.RequestListener;
  /** Takes a request that waits for `100 Continue`. Without it, such a client is told to go on at once. */
  expectsContinue?: http.RequestListener;
  /** Takes a WebSocket handshake with its socket. Without it, that is a request like any other. */
  webSocket?: (request: http.IncomingMessage, socket: Socket) => void;
  tls?: SecureContextOptions;
  /** The largest request head, in bytes. */
  maxHeaderSize?: number;
  /** How long a client may take over a request's head, or leave a response unread. */
  clientTimeoutMs?: number;
  /** How long a client may take over a whole request. 0 leaves that to the handlers. */
  requestTimeoutMs?: number;
}

export const defaultClientTimeoutMs = 60_000;
/** Above the 10 minutes of the most patient load balancers: the side that sends requests must close first. */
const keepAliveMs = 620_000;
/** While draining, a request may be on its way over a connection that looks idle. */
const idleGraceMs = 500;
/** A balancer works through its idle connections one by one, and would lose a request to any that closed first. */
const maxIdleGraceMs = 5000;

const unreadable: Record<string, [status: number, detail: string]> = {
  HPE_HEADER_OVERFLOW: [431, "The request's target and headers are too long."],
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The request took too long to arrive.'],
};

const unmetExpectation = problem(417, 'The only expectation that Weir meets is 100-continue.');

/** Every other protocol, h2c above all, would carry further requests past the limits. */
function isWebSocketHandshake({ method, httpVersion, headers }: http.IncomingMessage): boolean {
  const hasBody = 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
  return method === 'GET' && httpVersion === '1.1' && !hasBody && /^websocket$/i.test(headers.upgrade ?? '');
}

function headWithoutUpgrade({ method, url, httpVersion, rawHeaders }: http.IncomingMessage): Buffer {
  const { names } = new Fields(rawHeaders);
  const headers = rawHeaders.filter((_, at) => names[at >> 1] !== 'upgrade');
  return Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${headerLines(headers)}\r\n`, 'latin1');
}

/** An HTTP server whose connections start on the lean lane, and move to node:http when they need it. */
class Front implements Listener, Lane {
  readonly server: http.Server;
  readonly keepAliveMs = keepAliveMs;
  readonly clientTimeoutMs: number;
  draining = false;
  private requests = 0;
  private readonly connections = new Watchlist<LeanConnection | GeneralConnection>();
  private readonly generalConnections = new WeakMap<object, GeneralConnection>();
  private readonly giveToNode: (socket: Socket) => void;

  constructor(private readonly options: FrontOptions) {
    const { tls, general, expectsContinue, webSocket, clientTimeoutMs = defaultClientTimeoutMs } = options;
    this.clientTimeoutMs = clientTimeoutMs;
    const settings = {
      keepAliveTimeout: keepAliveMs,
      headersTimeout: clientTimeoutMs,
      requestTimeout: options.requestTimeoutMs ?? clientTimeoutMs,
      connectionsCheckingInterval: Math.ceil(clientTimeoutMs / 4),
      maxHeaderSize: options.maxHeaderSize,
      requireHostHeader: false,
      keepAlive: true,
      keepAliveInitialDelay: 60_000,
    };
    const server: http.Server = tls
      ? https.createServer({ ...tls, ...settings, handshakeTimeout: clientTimeoutMs })
      : http.createServer(settings);
    this.server = server;
    // Node would silently drop the lines past its count. The head's size is limit enough.
    server.maxHeadersCount = 0;

    const accepted = tls ? 'secureConnection' : 'connection';
    const listeners = server.listeners(accepted);
    this.giveToNode = (socket) => {
      for (const listener of listeners) Reflect.apply(listener, server, [socket]);
      socket.resume();
    };
    server.removeAllListeners(accepted).on(accepted, (socket: Socket) => this.accept(socket));

    server.on('request', this.inTurn(general));
    // Node's own 417 would be a response that the connection doesn't know of.
    server.on(
      'checkExpectation',
      this.inTurn((_request, response) => sendAnswer(response, unmetExpectation)),
    );
    if (expectsContinue) server.on('checkContinue', this.inTurn(expectsContinue));
    if (webSocket) server.on('upgrade', (request, _socket, rest) => this.upgrade(request, rest, webSocket));
    server.on('connect', ({ socket }: http.IncomingMessage) => {
      const connection = this.generalConnections.get(socket.resume().once('end', () => socket.destroySoon()));
      connection?.takeOver(() => connection.reject(501, 'Weir opens no tunnels.'));
    });
    server.on('clientError', ({ code = '', message }: NodeJS.ErrnoException, socket) => {
      const connection = this.generalConnections.get(socket);
      if (connection) connection.reject(...(unreadable[code] ?? [400, `${message}.`]));
      else socket.destroy();
    });
  }

  async drain(giveUp: AbortSignal): Promise<void> {
    this.draining = true;
    const { items } = this.connections;
    for (const connection of items)
      if (connection instanceof GeneralConnection) connection.closeAfterResponses();
    void this.closeIdleConnections();
    await new Promise<unknown>((resolve) => {
      // The HTTP server's own `close` would cut idle connections at once.
      NetServer.prototype.close.call(this.server, resolve);
      if (giveUp.aborted) resolve(undefined);
      giveUp.addEventListener('abort', resolve, { once: true });
    });
    for (const connection of items) connection.cut();
    this.server.close();
  }

  handle(request: HttpRequest, body: string, reply: Reply): void {
    this.requests++;
    try {
      this.options.lean?.(request, body, reply);
    } catch (error) {
      this.options.log.error({ err: error }, 'A request failed');
      reply.cut();
    }
  }

  release(connection: LeanConnection, socket?: Socket): void {
    this.connections.delete(connection);
    if (socket) this.serveGenerally(socket);
  }

  private async closeIdleConnections(): Promise<void> {
    const { items } = this.connections;
    while (items.length > 0) {
      await waitForIdle(() => this.requests, idleGraceMs, maxIdleGraceMs);
      for (const connection of items) connection.closeIfIdle();
    }
  }

  private accept(socket: Socket): void {
    // An error is followed by `close`, where everything is cleaned up.
    socket.on('error', () => {});
    if (this.options.lean) this.connections.add(new LeanConnection(socket, this));
    else this.serveGenerally(socket);
  }

  private serveGenerally(socket: Socket): void {
    const connection = new GeneralConnection(socket, this.clientTimeoutMs);
    this.generalConnections.set(socket, connection);
    this.connections.add(connection);
    socket.once('close', () => this.connections.delete(connection));
    this.giveToNode(socket);
  }

  private inTurn(listener: http.RequestListener): http.RequestListener {
    return (request, response) => {
      this.requests++;
      this.generalConnections.get(request.socket)?.enqueue(request, response, () => {
        if (this.draining) response.shouldKeepAlive = false;
        try {
          listener(request, response);
        } catch (error) {
          this.options.log.error({ err: error }, 'A request failed');
          if (response.headersSent) response.destroy();
          else sendAnswer(response, problem(500, 'Weir failed on this request.'));
        }
      });
    };
  }

  private upgrade(
    request: http.IncomingMessage,
    rest: Buffer,
    take: Required<FrontOptions>['webSocket'],
  ): void {
    const { socket } = request;
    const connection = this.generalConnections.get(socket);
    socket.pause().unshift(rest);
    connection?.takeOver(() => {
      if (isWebSocketHandshake(request)) return take(request, socket);
      // node:http has stopped before the body, so it gets the request again, as an ordinary one.
      socket.unshift(headWithoutUpgrade(request));
      connection.giveBack();
      this.giveToNode(socket);
    });
  }
}

export function createFront(options: FrontOptions): Listener {
  return new Front(options);
}
