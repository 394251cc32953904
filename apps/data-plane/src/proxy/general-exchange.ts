import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import type { Dispatcher } from 'undici';
import { Fields, HttpRequest, problem, sendAnswer, type Answer, type HeaderList } from '@weir/http';
import { hasNoBody, headerLines, statusLine } from '../lane';
import type { ConnectionPool } from './connection-pool';
import { Exchange } from './exchange';
import { endToEnd, type Arrival } from './forwarded-headers';
import type { Gateway } from './gateway';
import { inOriginForm } from './screening';
import { splice } from './splice';
import { openUndiciConnection, type UndiciConnection } from './undici-connection';
import type { Instance } from './upstreams';

/** What the client waits for before it goes on. */
export type ClientAwaits = 'response' | 'continue' | 'websocket';

type Controller = Dispatcher.DispatchController;

function fieldsOf(raw: Controller['rawHeaders']): Fields {
  const parts = Array.isArray(raw) ? raw : [];
  return new Fields(parts.map((part) => part.toString('latin1').replace(/(?<![\t ])[\t ]+$/, '')));
}

/** Carries any request that node:http has read, through undici. */
export class GeneralExchange extends Exchange<UndiciConnection> {
  private responseFields: Fields | undefined;
  private upload: PassThrough | undefined;
  private requestWasSent = false;
  private paused: Controller | undefined;

  constructor(
    gateway: Gateway,
    scheme: Arrival['scheme'],
    private readonly incoming: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly awaited: ClientAwaits,
  ) {
    const request = inOriginForm(HttpRequest.from(incoming), incoming.httpVersion);
    const hasBody =
      request.header('transfer-encoding') !== undefined || Number(request.header('content-length')) > 0;
    super(gateway, request, { version: incoming.httpVersion, scheme }, hasBody);
    response.once('close', () => this.clientLeft());
  }

  override expire(): void {
    if (this.phase === 'relaying') return this.readsOnlyTheCost ? this.finish() : this.cut();
    const awaitsClient = this.upload?.writableNeedDrain === false && !this.incoming.complete;
    if (!awaitsClient) return super.expire();
    this.response.shouldKeepAlive = false;
    this.conclude(problem(408, 'The request took too long to arrive.'));
  }

  protected poolOf(instance: Instance): ConnectionPool<UndiciConnection> {
    return instance.undiciConnections;
  }

  protected connect(url: URL, timeoutMs: number): Promise<UndiciConnection> {
    return openUndiciConnection(this.gateway.egress, url, timeoutMs);
  }

  protected send(link: UndiciConnection, path: string, host: string, headers: HeaderList): void {
    const length = this.request.header('content-length');
    if (this.hasBody && length !== undefined) headers.push('Content-Length', length);
    const body = this.hasBody ? new PassThrough().on('error', () => {}) : null;
    const upgrade = this.awaited === 'websocket' ? 'websocket' : null;
    this.requestWasSent = false;
    // undici goes on reporting on a connection that this exchange has given up.
    const isCurrent = (): boolean => this.link === link;
    link.client.dispatch(
      { method: this.request.method, path, headers: ['Host', host, ...headers], body, upgrade },
      {
        onRequestStart: () => isCurrent() && this.startRequest(link, body),
        onRequestUpgrade: (controller, _status, _headers, socket) =>
          isCurrent() ? this.tunnel(fieldsOf(controller.rawHeaders), link.socket) : socket.destroy(),
        onResponseStart: (controller, status, _headers, reason) =>
          isCurrent() && this.relayHead(controller, status, reason ?? ''),
        onResponseData: (controller, chunk) => isCurrent() && this.relayBody(controller, chunk),
        onResponseEnd: (controller) => isCurrent() && this.complete(fieldsOf(controller.rawTrailers)),
        onResponseError: (_controller, error) =>
          isCurrent() && this.linkFailed(error.message, this.requestWasSent),
      },
    );
  }

  protected answer(answer: Answer): void {
    sendAnswer(this.response, answer);
  }

  protected cut(): void {
    const { socket } = this.incoming;
    // To an HTTP/1.0 client, an orderly close would mean that the body is whole.
    if (this.arrival.version === '1.0' && this.arrival.scheme === 'http') socket.resetAndDestroy();
    else socket.destroy();
  }

  protected requestIsOut(): boolean {
    const hasSentAll = this.requestWasSent && (!this.hasBody || this.incoming.readableEnded);
    return this.link !== undefined && hasSentAll && this.awaited !== 'websocket';
  }

  protected resumeResponse(): void {
    if (this.phase === 'relaying') this.paused?.resume();
  }

  protected override finish(): void {
    if (this.upload) this.incoming.unpipe(this.upload).resume();
    super.finish();
  }

  private startRequest(link: UndiciConnection, body: PassThrough | null): void {
    link.awaitsResponse = true;
    this.requestWasSent = this.wasForwarded = true;
    if (this.awaited === 'continue') this.response.writeContinue();
    if (body === null) return;
    this.upload = body;
    // During an upload, the clock runs for whichever side holds it up.
    const progressed = (): void => {
      if (this.phase !== 'waiting') return;
      if (body.writableNeedDrain || this.incoming.complete) this.awaitUpstream();
      else this.awaitClient();
    };
    this.incoming.pipe(body).on('drain', progressed);
    this.incoming.on('data', progressed).on('end', progressed);
    progressed();
  }

  private awaitClient(): void {
    this.deadline = performance.now() + this.gateway.clientTimeoutMs;
  }

  private writeBareHead(status: number, headers: HeaderList): void {
    this.incoming.socket.write(`${statusLine(status)}${headerLines(headers)}\r\n`, 'latin1');
  }

  private relayHead(controller: Controller, status: number, reason: string): void {
    const { response } = this;
    const fields = fieldsOf(controller.rawHeaders);
    const isCurrentHttp = this.arrival.version !== '1.0';
    if (status < 100 || status === 101) return this.linkFailed(`unexpected ${status} response`);
    if (status < 200) return void (isCurrentHttp && this.writeBareHead(status, endToEnd(fields)));
    if ((fields.get('transfer-encoding')?.toLowerCase() ?? 'chunked') !== 'chunked') {
      return this.linkFailed('invalid Transfer-Encoding');
    }
    const isEmpty = hasNoBody(this.request.method, status);
    const length = fields.get('content-length');
    const headers = this.responseBegan(status, fields, isCurrentHttp && !isEmpty && length === undefined);
    this.responseFields = fields;
    response.writeHead(status, /^[ -~]+$/.test(reason) ? reason : undefined, headers);
    // undici would wait for the body that a 304 describes, and then call it missing.
    if (isEmpty && (Number(length) > 0 || fields.names.includes('transfer-encoding'))) {
      this.finish();
      response.end();
    } else if (!isEmpty) {
      // Sends the head ahead of a slow body. `flushHeaders` would garble bytes outside ASCII.
      response.write(Buffer.alloc(0));
    }
  }

  private relayBody(controller: Controller, chunk: Buffer): void {
    if (this.readsOnlyTheCost || this.response.write(chunk) || controller.paused) return;
    (this.paused = controller).pause();
    this.awaitClient();
    this.response.once('drain', () => {
      this.deadline = Infinity;
      this.resumeResponse();
    });
  }

  private complete(trailers: Fields): void {
    // undici takes a reset for the end of a body that runs until the connection closes.
    const error = this.link?.socket.errored;
    if (error) return this.linkFailed(error.message);
    this.responseEnded(trailers);
    const list = endToEnd(trailers, this.responseFields);
    this.keepLink(this.responseFields?.get('keep-alive'));
    if (this.readsOnlyTheCost) return this.finish();
    this.awaitClient();
    this.response.addTrailers(
      list.flatMap((name, at): [string, string][] => (at % 2 ? [] : [[name, list[at + 1]!]])),
    );
    this.response.end();
  }

  private tunnel(fields: Fields, upstream: Socket): void {
    if (fields.get('upgrade')?.toLowerCase() !== 'websocket')
      return this.linkFailed('it switched to another protocol');
    const client = this.incoming.socket;
    const headers = this.responseBegan(101, fields, false);
    this.writeBareHead(101, ['Connection', 'Upgrade', 'Upgrade', 'websocket', ...headers]);
    this.link = undefined;
    splice(client, upstream, this.gateway.clientTimeoutMs);
  }
}
