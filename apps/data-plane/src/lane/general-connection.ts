import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { problem } from '@weir/http';
import type { Watched } from './watchlist';
import { answerText } from './wire';

const maxPipelined = 2048;

/** What the front keeps track of on a connection that node:http serves. */
export class GeneralConnection implements Watched {
  deadline = Infinity;
  place = 0;
  /** Oldest first. Only the first is being served. */
  private readonly responses: ServerResponse[] = [];
  private bytesReadWhenIdle = 0;
  private taken = false;

  constructor(
    private readonly socket: Socket,
    private readonly clientTimeoutMs: number,
  ) {}

  /** Calls `serve` at the request's turn. A response that waits for one isn't told when the client leaves. */
  enqueue(request: IncomingMessage, response: ServerResponse, serve: () => void): void {
    if (this.responses.push(response) > maxPipelined) return this.cut();
    response.once('close', () => {
      this.responses.shift();
      if (request.complete) return this.rest();
      // The rest of a refused upload is read and dropped, but not for ever.
      this.deadline = performance.now() + this.clientTimeoutMs;
      request.once('end', () => this.rest()).resume();
    });
    if (response.socket) serve();
    else response.once('socket', () => process.nextTick(serve));
  }

  /** Calls `use` once earlier responses are out, for a request with which node:http has let go of the socket. */
  takeOver(use: () => void): void {
    this.taken = true;
    const last = this.responses.at(-1);
    if (last === undefined) return use();
    // node:http no longer tells the earlier responses that the client has caught up, or left.
    const caughtUp = (): unknown => this.responses[0]?.emit('drain');
    const left = (): void => this.cut();
    this.socket.on('drain', caughtUp).on('end', left);
    last.once('close', () => {
      if (this.socket.off('drain', caughtUp).off('end', left).writable) use();
    });
  }

  giveBack(): void {
    this.taken = false;
  }

  /** Answers what node:http could not read, unless that would land in the middle of a response. */
  reject(status: number, detail: string): void {
    if (this.socket.writableEnded) return;
    if (!this.socket.writable || this.responses[0]?.headersSent) return this.cut();
    this.deadline = performance.now() + this.clientTimeoutMs;
    const send = (): void => {
      if (this.socket.writable) this.socket.end(answerText(problem(status, detail), '', true), 'latin1');
    };
    const last = this.responses.at(-1);
    if (last?.req.complete) last.once('close', send);
    else if (this.responses.length > 1) this.cut();
    else send();
  }

  closeAfterResponses(): void {
    const last = this.responses.at(-1);
    if (last) last.shouldKeepAlive = false;
  }

  closeIfIdle(): void {
    const atRest = !this.taken && this.responses.length === 0;
    if (atRest && this.socket.bytesRead === this.bytesReadWhenIdle) this.cut();
  }

  cut(): void {
    this.socket.destroy();
  }

  expire(): void {
    this.cut();
  }

  private rest(): void {
    if (!this.socket.writableEnded) this.deadline = Infinity;
    this.bytesReadWhenIdle = this.socket.bytesRead;
  }
}
