import { messageOf } from '@weir/runtime';
import type { Answer, Fields, HeaderList, HttpRequest } from '@weir/http';
import { afterDecisions, closeLine, dateLine, headerLines, ResponseReader, statusLine } from '../lane';
import type { Reply, ReplyObserver, ResponseSink } from '../lane';
import type { ConnectionPool } from './connection-pool';
import { Exchange } from './exchange';
import { endToEnd, type Arrival } from './forwarded-headers';
import type { Gateway } from './gateway';
import { LeanUpstreamConnection, type UpstreamObserver } from './lean-upstream-connection';
import type { Instance } from './upstreams';

const methodsWithContent = new Set(['POST', 'PUT', 'PATCH']);

/** Carries a request of the lean lane: one write to the upstream, and one to the client for each read from it. */
export class LeanExchange
  extends Exchange<LeanUpstreamConnection>
  implements ReplyObserver, UpstreamObserver, ResponseSink
{
  private reader!: ResponseReader;
  private responseFields: Fields | undefined;
  private chunked = false;
  private output = '';

  constructor(
    gateway: Gateway,
    request: HttpRequest,
    arrival: Arrival,
    private readonly content: string,
    private readonly reply: Reply,
  ) {
    super(gateway, request, arrival, content !== '');
    reply.observer = this;
  }

  received(text: string): void {
    try {
      this.reader.feed(text);
    } catch (error) {
      return this.linkFailed(messageOf(error));
    }
    if (this.reader.done) return this.complete();
    const { output } = this;
    this.output = '';
    if (output !== '' && !this.readsOnlyTheCost && !this.reply.write(output)) this.link?.socket.pause();
  }

  upstreamClosed(error?: Error): void {
    if (error === undefined) this.reader.end();
    if (this.reader.done) this.complete();
    else this.linkFailed(error?.message ?? 'it closed the connection');
  }

  clientCaughtUp(): void {
    this.resumeResponse();
  }

  informational(status: number, fields: Fields): void {
    // No client of the lane is waiting for a 100.
    if (status !== 100) this.output += `${statusLine(status)}${headerLines(endToEnd(fields))}\r\n`;
  }

  head(status: number, reason: string, fields: Fields, streamed: boolean): void {
    this.responseFields = fields;
    this.chunked = streamed;
    this.output += statusLine(status, reason) + headerLines(this.responseBegan(status, fields, streamed));
    if (streamed) this.output += 'Transfer-Encoding: chunked\r\n';
    if (!fields.names.includes('date')) this.output += dateLine();
    this.output += this.reply.willClose() ? `${closeLine}\r\n` : '\r\n';
  }

  body(text: string): void {
    this.output += this.chunked ? `${text.length.toString(16)}\r\n${text}\r\n` : text;
  }

  protected poolOf(instance: Instance): ConnectionPool<LeanUpstreamConnection> {
    return instance.leanConnections;
  }

  protected connect(url: URL, timeoutMs: number): Promise<LeanUpstreamConnection> {
    return LeanUpstreamConnection.open(this.gateway.egress, url, timeoutMs);
  }

  protected send(link: LeanUpstreamConnection, target: string, host: string, headers: HeaderList): void {
    const { content } = this;
    const { method } = this.request;
    const length =
      this.hasBody || methodsWithContent.has(method) ? `Content-Length: ${content.length}\r\n` : '';
    this.reader = new ResponseReader(method, this);
    link.observer = this;
    const text = `${method} ${target} HTTP/1.1\r\nHost: ${host}\r\n${headerLines(headers)}${length}\r\n${content}`;
    afterDecisions(() => {
      if (this.link !== link) return;
      this.wasForwarded = true;
      link.socket.write(text, 'latin1');
    });
  }

  protected answer(answer: Answer): void {
    this.reply.answer(answer);
  }

  protected cut(): void {
    this.reply.cut();
  }

  protected requestIsOut(): boolean {
    return this.link !== undefined;
  }

  protected resumeResponse(): void {
    this.link?.socket.resume();
  }

  protected override linkFailed(reason: string): void {
    if (this.link) this.link.observer = undefined;
    super.linkFailed(reason);
  }

  protected override finish(): void {
    if (this.link) this.link.observer = undefined;
    super.finish();
  }

  private complete(): void {
    const { link, reader, responseFields } = this;
    this.responseEnded(reader.trailers);
    if (link && reader.reusable && link.socket.writableLength === 0) {
      link.observer = undefined;
      if (link.socket.isPaused()) link.socket.resume();
      this.keepLink(responseFields?.get('keep-alive'));
    }
    this.finish();
    if (this.readsOnlyTheCost) return;
    if (this.chunked) {
      this.output += `0\r\n${reader.trailers ? headerLines(endToEnd(reader.trailers, responseFields)) : ''}\r\n`;
    }
    this.reply.end(this.output);
  }
}
