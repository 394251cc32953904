import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import type { Answer, HttpRequest } from '@weir/http';
import { readPlainRequest, type PlainRequest } from './read-request';
import { afterDecisions, afterReads } from './turn';
import type { Watched } from './watchlist';
import { answerText } from './wire';

/** The way back to a client of the lane. One request gets either one `answer`, or `write`s and an `end`. */
export interface Reply {
  /** Told of the client until the response ends. */
  observer: ReplyObserver | undefined;
  answer(answer: Answer): void;
  /** Settles, as the head is written, whether the connection closes after this response. */
  willClose(): boolean;
  /** Sends latin1 text. False asks for no more until `clientCaughtUp`. */
  write(text: string): boolean;
  end(text: string): void;
  /** Breaks the connection, so that half a response doesn't pass for a whole one. */
  cut(): void;
}

export interface ReplyObserver {
  clientLeft(): void;
  clientCaughtUp(): void;
}

/** `body` is latin1 text, a character to a byte. */
export type LeanHandler = (request: HttpRequest, body: string, reply: Reply) => void;

/** What a connection needs of the front that accepted it. */
export interface Lane {
  readonly draining: boolean;
  readonly keepAliveMs: number;
  readonly clientTimeoutMs: number;
  handle: LeanHandler;
  /** The connection is no longer the lane's: it has closed, or `socket` is for node:http to go on with. */
  release(connection: LeanConnection, socket?: Socket): void;
}

const maxReadAhead = 64 * 1024;

/** Serves plain requests one after another, and gives the connection away at the first that isn't. */
export class LeanConnection implements Reply, Watched {
  deadline: number;
  place = 0;
  observer: ReplyObserver | undefined;
  private readonly peer: string;
  private input: Buffer | undefined;
  /** Of the request being served. */
  private method: string | undefined;
  private isLast = false;
  private reading = false;
  /** These two wait for their stage of the turn, unless the client has sent more or is about to go. */
  private unhandled: PlainRequest | undefined;
  private unsentEnd: string | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly lane: Lane,
  ) {
    this.peer = socket.remoteAddress ?? '';
    this.deadline = performance.now() + lane.clientTimeoutMs;
    socket.on('data', this.onData).on('drain', this.onDrain).on('end', this.onEnd).on('close', this.onClose);
  }

  willClose(): boolean {
    return (this.isLast ||= this.lane.draining);
  }

  answer(answer: Answer): void {
    this.end(answerText(answer, this.method ?? '', this.willClose()));
  }

  write(text: string): boolean {
    if (!this.socket.writable || this.socket.write(text, 'latin1')) return true;
    this.deadline = performance.now() + this.lane.clientTimeoutMs;
    return false;
  }

  end(text: string): void {
    this.observer = undefined;
    this.unsentEnd = text;
    if (this.input === undefined) afterDecisions(this.sendEnd);
    else this.sendEnd();
  }

  cut(): void {
    this.socket.destroy();
  }

  expire(): void {
    this.cut();
  }

  closeIfIdle(): void {
    if (this.method === undefined && this.input === undefined && this.socket.writableLength === 0) this.cut();
  }

  /** Reads on until the client closes too: unread input would turn our close into a reset. */
  private close(): void {
    this.input = undefined;
    this.deadline = performance.now() + this.lane.clientTimeoutMs;
    this.socket.end().resume();
  }

  private serveInput(): void {
    // A handler that answers at once comes back here; the loop below is already on its way to the next request.
    if (this.reading) return;
    this.reading = true;
    const { socket } = this;
    while (this.input !== undefined && this.method === undefined && socket.writable) {
      if (socket.writableNeedDrain) break;
      const plain = readPlainRequest(this.input, this.peer);
      if (plain === undefined) return this.handOver(this.input);
      this.input = plain.size === this.input.length ? undefined : this.input.subarray(plain.size);
      if (this.input === undefined && socket.isPaused()) socket.resume();
      this.method = plain.request.method;
      this.isLast = plain.isLast;
      this.deadline = Infinity;
      this.unhandled = plain;
      if (this.input === undefined) afterReads(this.handle);
      else this.handle();
    }
    this.reading = false;
  }

  private handOver(input: Buffer): void {
    const { socket } = this;
    socket.pause();
    socket
      .off('data', this.onData)
      .off('drain', this.onDrain)
      .off('end', this.onEnd)
      .off('close', this.onClose);
    socket.unshift(input);
    this.lane.release(this, socket);
  }

  private readonly handle = (): void => {
    const plain = this.unhandled;
    this.unhandled = undefined;
    if (plain && !this.socket.destroyed) this.lane.handle(plain.request, plain.body, this);
  };

  private readonly sendEnd = (): void => {
    const text = this.unsentEnd;
    if (text === undefined) return;
    this.unsentEnd = undefined;
    this.method = undefined;
    this.deadline = performance.now() + this.lane.keepAliveMs;
    if (text !== '') this.write(text);
    if (this.isLast) this.close();
    else if (this.input !== undefined) this.serveInput();
  };

  private readonly onData = (chunk: Buffer): void => {
    if (this.socket.writableEnded) return;
    this.input = this.input === undefined ? chunk : Buffer.concat([this.input, chunk]);
    if (this.input.length > maxReadAhead) this.socket.pause();
    this.serveInput();
  };

  private readonly onDrain = (): void => {
    this.deadline = this.method === undefined ? performance.now() + this.lane.keepAliveMs : Infinity;
    this.observer?.clientCaughtUp();
    this.serveInput();
  };

  /** As in node:http, a client that stops sending has left. What was already written still goes out. */
  private readonly onEnd = (): void => {
    this.handle();
    this.sendEnd();
    this.close();
    this.observer?.clientLeft();
  };

  private readonly onClose = (): void => {
    this.lane.release(this);
    this.observer?.clientLeft();
  };
}
