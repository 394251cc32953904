import type { Fields } from '@weir/http';
import { fieldBlock, readFields } from './wire';

export interface ResponseSink {
  informational(status: number, fields: Fields): void;
  /** `streamed`: a body follows whose length the head doesn't tell. */
  head(status: number, reason: string, fields: Fields, streamed: boolean): void;
  body(text: string): void;
}

export const maxResponseHead = 32 * 1024;

const statusLine = /HTTP\/1\.[01] [1-9]\d\d(?: [\t -~\x80-\xff]*)?\r\n/.source;
const wholeHead = new RegExp(statusLine + fieldBlock, 'y');
const wholeTrailers = new RegExp(fieldBlock, 'y');
const chunkSizeLine = /[\da-f]{1,13}(?:;[\t -~\x80-\xff]*)?\r\n/iy;
const lineEnd = /\r\n/y;
const plainLength = /^\d{1,15}$/;
/** Text that holds one of these can no longer become a valid block of fields, or a valid line. */
const pastBlock = /\n\r\n|[^\r]\n|^\r?\n/;
const pastLine = /\n/;
const pastLineEnd = /[^\r]/;
const closeOption = /(?:^|,)\s*close\s*(?:,|$)/i;

export function hasNoBody(method: string, status: number): boolean {
  return method === 'HEAD' || status === 204 || status === 304;
}

type State = 'head' | 'sized' | 'until-close' | 'chunk-size' | 'chunk' | 'chunk-end' | 'trailers' | 'done';

/** Reads one response, in whatever pieces it comes. Throws on anything that could be framed in two ways. */
export class ResponseReader {
  /** Once `done`: the connection may carry another request. */
  reusable = false;
  trailers: Fields | undefined;
  private state: State = 'head';
  /** The start of a head or line whose end hasn't come yet. */
  private held = '';
  private bytesLeft = 0;

  constructor(
    private readonly method: string,
    private readonly sink: ResponseSink,
  ) {}

  get done(): boolean {
    return this.state === 'done';
  }

  feed(piece: string): void {
    const text = this.held + piece;
    this.held = '';
    for (let at = 0; at < text.length;) at = this.step(text, at);
  }

  /** The upstream has closed its side in good order. */
  end(): void {
    if (this.state === 'until-close') this.state = 'done';
  }

  /** Reads on from `at`, and gives the position reached. */
  private step(text: string, at: number): number {
    switch (this.state) {
      case 'head': {
        const end = this.match(wholeHead, pastBlock, text, at);
        if (end !== undefined) this.readHead(text, at, end);
        else if (!'HTTP/1.'.startsWith(text.slice(at, at + 7))) throw new Error('the response is not HTTP/1');
        return end ?? text.length;
      }
      case 'sized':
      case 'chunk': {
        const end = Math.min(text.length, at + this.bytesLeft);
        this.bytesLeft -= end - at;
        if (this.bytesLeft === 0) this.state = this.state === 'sized' ? 'done' : 'chunk-end';
        this.sink.body(text.slice(at, end));
        return end;
      }
      case 'until-close':
        this.sink.body(text.slice(at));
        return text.length;
      case 'chunk-size': {
        const end = this.match(chunkSizeLine, pastLine, text, at);
        if (end === undefined) return text.length;
        this.bytesLeft = Number.parseInt(text.slice(at, end), 16);
        this.state = this.bytesLeft === 0 ? 'trailers' : 'chunk';
        return end;
      }
      case 'chunk-end': {
        const end = this.match(lineEnd, pastLineEnd, text, at);
        if (end !== undefined) this.state = 'chunk-size';
        return end ?? text.length;
      }
      case 'trailers': {
        const end = this.match(wholeTrailers, pastBlock, text, at);
        if (end === undefined) return text.length;
        this.trailers = readFields(text, at, end);
        this.state = 'done';
        return end;
      }
      case 'done':
        // Bytes that belong to no request must never be taken for the next one's response.
        this.reusable = false;
        return text.length;
    }
  }

  /** Where `pattern` ends; or nothing, with the text held back, while more of it may yet match. */
  private match(pattern: RegExp, hopeless: RegExp, text: string, at: number): number | undefined {
    pattern.lastIndex = at;
    const end = pattern.test(text) ? pattern.lastIndex : undefined;
    if ((end ?? text.length) - at > maxResponseHead) throw new Error(`the ${this.state} is too long`);
    if (end !== undefined) return end;
    this.held = text.slice(at);
    if (hopeless.test(this.held)) throw new Error(`malformed ${this.state} in the response`);
    return undefined;
  }

  private readHead(text: string, start: number, end: number): void {
    const status = Number(text.slice(start + 9, start + 12));
    const statusLineEnd = text.indexOf('\r', start);
    const fields = readFields(text, statusLineEnd + 2, end);
    const length = fields.get('content-length');
    const coding = fields.get('transfer-encoding');
    const isCurrent = text[start + 7] === '1';
    if (length !== undefined && !plainLength.test(length)) throw new Error('invalid Content-Length');
    if (coding !== undefined && (length !== undefined || !isCurrent || coding.toLowerCase() !== 'chunked')) {
      throw new Error('invalid Transfer-Encoding');
    }
    this.bytesLeft = length === undefined ? 0 : Number(length);
    const announcesBody = coding !== undefined || this.bytesLeft > 0;
    if (status < 200) {
      if (status === 101 || announcesBody) throw new Error(`unexpected ${status} response`);
      return this.sink.informational(status, fields);
    }

    const options = fields.get('connection');
    this.reusable =
      isCurrent && (options === undefined || options === 'keep-alive' || !closeOption.test(options));
    if (hasNoBody(this.method, status)) {
      this.state = 'done';
      // Some servers send the body all the same, and it might come after the next request has gone out.
      if (announcesBody || this.method === 'HEAD') this.reusable = false;
    } else if (coding !== undefined) {
      this.state = 'chunk-size';
    } else if (length !== undefined) {
      this.state = announcesBody ? 'sized' : 'done';
    } else {
      this.state = 'until-close';
      this.reusable = false;
    }
    this.sink.head(status, text.slice(start + 13, statusLineEnd), fields, !this.done && length === undefined);
  }
}
