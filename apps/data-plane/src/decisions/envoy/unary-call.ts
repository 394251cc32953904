// gRPC's unary calls over node:http2. A general gRPC server costs three times as much as HTTP/2 itself.
import { constants, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import { flushAtEndOfTurn, processAfterReads } from '@weir/http';
import { GrpcCode, GrpcError } from './grpc-error';
import { ACCEPTED_ENCODINGS, MessageReader, type BufferBudget } from './message-reader';

/** What the calls of one server share. */
export interface UnaryMethod extends BufferBudget {
  /** Calls that are being received or answered. One that was reset counts until its answer is ready. */
  callsInFlight: number;
  /** How long a caller may take to send its message, and to take its answer. */
  readonly transferTimeoutMs: number;
  /** Gives the response with its prefix, or fails with a `GrpcError`. */
  answer(request: Buffer, peer: string, timeLeftMs: number): Buffer | Promise<Buffer>;
  onUnexpectedError(error: unknown): void;
}

const RESPONSE_HEADERS = { ':status': 200, 'content-type': 'application/grpc' };
const WITH_TRAILERS = { waitForTrailers: true, sendDate: false };
const OK_TRAILERS = { 'grpc-status': '0' };

const TIMEOUT_UNITS_MS: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };

/** Reads `grpc-timeout`, such as `20m`. Infinity without one. */
function timeoutOf(headers: IncomingHttpHeaders): number {
  const timeout = headers['grpc-timeout'] as string | undefined;
  if (timeout === undefined) return Infinity;
  if (!/^\d+[HMSmun]$/.test(timeout)) {
    throw new GrpcError(GrpcCode.INTERNAL, 'grpc-timeout must be a number and a unit, such as 20m.');
  }
  return parseInt(timeout) * TIMEOUT_UNITS_MS[timeout.at(-1)!]!;
}

/** Ends a call with a status and no message, and tells a caller that is still sending to stop. */
export function failCall(stream: ServerHttp2Stream, { code, message }: GrpcError): void {
  if (stream.closed || stream.destroyed) return;
  const headers = {
    ...RESPONSE_HEADERS,
    'grpc-status': code,
    // The Buffer replaces half a surrogate pair, on which encodeURI would throw.
    'grpc-message': encodeURI(Buffer.from(message).toString()),
    'grpc-accept-encoding': ACCEPTED_ENCODINGS,
  };
  stream.respond(headers, { endStream: true });
  stream.resume().close();
}

function sendOkTrailers(this: ServerHttp2Stream): void {
  this.sendTrailers(OK_TRAILERS);
}

/** One accepted call, from its headers to the end of its stream. */
export class UnaryCall {
  private phase: 'receiving' | 'answering' | 'sending' | 'over' = 'receiving';
  private readonly reader: MessageReader;
  private readonly deadline: number;
  private timer: NodeJS.Timeout;
  private response: Buffer | undefined = undefined;

  constructor(
    private readonly method: UnaryMethod,
    private readonly stream: ServerHttp2Stream,
    headers: IncomingHttpHeaders,
    private readonly peer: string,
  ) {
    const timeoutMs = timeoutOf(headers);
    this.deadline = performance.now() + timeoutMs;
    this.reader = new MessageReader((headers['grpc-encoding'] as string | undefined) ?? 'identity', method);
    this.timer = this.startTimer(timeoutMs);
    method.callsInFlight++;
    stream.on('data', (chunk: Buffer) => this.onData(chunk));
    stream.on('end', () => processAfterReads(this));
    stream.on('close', () => this.onClose());
  }

  /** Answers the request, which has ended. */
  processInput(): void {
    // Node also ends a stream that was reset. Its caller has gone, so nothing is counted.
    if (this.phase !== 'receiving' || this.stream.closed) return;
    try {
      const request = this.reader.message();
      const response = this.method.answer(request, this.peer, this.deadline - performance.now());
      if (Buffer.isBuffer(response)) this.send(response);
      else void this.sendWhenReady(response);
    } catch (error) {
      this.fail(error);
    }
  }

  flush(): void {
    const { stream } = this;
    if (this.phase !== 'sending' || stream.closed || stream.destroyed) return;
    try {
      stream.respond(RESPONSE_HEADERS, WITH_TRAILERS);
      stream.on('wantTrailers', sendOkTrailers);
      stream.end(this.response);
    } catch (error) {
      this.fail(error);
    }
  }

  private onData(chunk: Buffer): void {
    if (this.phase !== 'receiving') return;
    try {
      this.reader.add(chunk);
    } catch (error) {
      this.fail(error);
    }
  }

  private onClose(): void {
    clearTimeout(this.timer);
    this.enter('over');
  }

  private async sendWhenReady(response: Promise<Buffer>): Promise<void> {
    this.enter('answering');
    this.method.callsInFlight++;
    try {
      const bytes = await response;
      if (this.phase !== 'answering') return;
      this.timer.refresh();
      this.send(bytes);
    } catch (error) {
      this.fail(error);
    } finally {
      this.method.callsInFlight--;
    }
  }

  private send(response: Buffer): void {
    this.enter('sending');
    this.response = response;
    flushAtEndOfTurn(this);
  }

  private fail(error: unknown): void {
    const isExpected = error instanceof GrpcError;
    if (!isExpected) this.method.onUnexpectedError(error);
    if (this.phase === 'over') return;
    this.enter('over');
    if (this.stream.headersSent) return this.stream.close(constants.NGHTTP2_CANCEL);
    failCall(
      this.stream,
      isExpected ? error : new GrpcError(GrpcCode.INTERNAL, 'The call failed; see the log.'),
    );
  }

  private enter(phase: 'answering' | 'sending' | 'over'): void {
    if (this.phase === 'receiving') {
      this.reader.release();
      this.method.callsInFlight--;
    }
    this.phase = phase;
  }

  private startTimer(timeLeftMs: number): NodeJS.Timeout {
    return setTimeout(() => this.onTimeout(), Math.min(timeLeftMs, this.method.transferTimeoutMs));
  }

  private onTimeout(): void {
    const timeLeftMs = this.deadline - performance.now();
    // A leaky bucket may hold an answer for as long as the caller's deadline allows.
    if (this.phase === 'answering' && timeLeftMs > 0) this.timer = this.startTimer(timeLeftMs);
    else if (this.phase === 'receiving') this.failLate('The message did not arrive in time.');
    else this.failLate('The deadline passed before the answer was ready.');
  }

  private failLate(message: string): void {
    this.fail(new GrpcError(GrpcCode.DEADLINE_EXCEEDED, message));
  }
}
