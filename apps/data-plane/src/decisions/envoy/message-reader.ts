// gRPC puts five bytes before each message: whether it is compressed, and its length.
import { gunzipSync, inflateSync } from 'node:zlib';
import { messageOf } from '@weir/runtime';
import { GrpcCode, GrpcError } from './grpc-error';

export const PREFIX_BYTES = 5;
const MAX_MESSAGE_BYTES = 1024 * 1024;
const NO_BYTES: Buffer = Buffer.alloc(0);

const decompressors = new Map([
  ['gzip', gunzipSync],
  ['deflate', inflateSync],
]);
export const ACCEPTED_ENCODINGS = ['identity', ...decompressors.keys()].join(',');

/** The memory that one server's half-received messages may still take. */
export interface BufferBudget {
  bytesLeft: number;
}

function tooLarge(): GrpcError {
  return new GrpcError(GrpcCode.RESOURCE_EXHAUSTED, 'A message may be 1 MB at most.');
}

function notOneMessage(): GrpcError {
  return new GrpcError(GrpcCode.UNIMPLEMENTED, 'This method takes exactly one message.');
}

/** Collects the one message of a unary call, however HTTP/2 frames cut it. Throws `GrpcError`. */
export class MessageReader {
  /** The prefix and the message. Until the prefix is whole, the part of it that has come. */
  private bytes = NO_BYTES;
  private received = 0;
  private reserved = 0;

  constructor(
    private readonly encoding: string,
    private readonly budget: BufferBudget,
  ) {}

  add(chunk: Buffer): void {
    if (this.received < PREFIX_BYTES) {
      this.start(this.received === 0 ? chunk : Buffer.concat([this.bytes, chunk]));
    } else if (this.received + chunk.length <= this.bytes.length) {
      this.received += chunk.copy(this.bytes, this.received);
    } else throw notOneMessage();
  }

  /** The message, once the request has ended. */
  message(): Buffer {
    if (this.received === 0) throw notOneMessage();
    if (this.received < Math.max(PREFIX_BYTES, this.bytes.length)) {
      throw new GrpcError(GrpcCode.INTERNAL, 'The request ended in the middle of its message.');
    }
    const message = this.bytes.subarray(PREFIX_BYTES);
    return this.bytes[0] === 0 ? message : this.decompress(message);
  }

  release(): void {
    this.budget.bytesLeft += this.reserved;
    this.reserved = 0;
    this.bytes = NO_BYTES;
  }

  private start(first: Buffer): void {
    this.bytes = first;
    this.received = first.length;
    if (first.length < PREFIX_BYTES) return;
    const length = first.readUInt32BE(1);
    if (length > MAX_MESSAGE_BYTES) throw tooLarge();
    const total = PREFIX_BYTES + length;
    if (first.length > total) throw notOneMessage();
    if (first.length === total) return;
    if (total > this.budget.bytesLeft) {
      throw new GrpcError(GrpcCode.UNAVAILABLE, 'The rate limiter is overloaded.');
    }
    this.budget.bytesLeft -= this.reserved = total;
    // Chunks are copied, since each would keep a whole read from the socket alive.
    this.bytes = Buffer.allocUnsafe(total);
    first.copy(this.bytes);
  }

  private decompress(message: Buffer): Buffer {
    if (this.encoding === 'identity') return message;
    const decompress = decompressors.get(this.encoding);
    if (!decompress) {
      throw new GrpcError(GrpcCode.UNIMPLEMENTED, `grpc-encoding must be one of ${ACCEPTED_ENCODINGS}.`);
    }
    try {
      return decompress(message, { maxOutputLength: MAX_MESSAGE_BYTES });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
      throw new GrpcError(GrpcCode.INTERNAL, `The message is not ${this.encoding}: ${messageOf(error)}`);
    }
  }
}
