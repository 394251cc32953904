const EMPTY: Buffer = Buffer.alloc(0);

/**
 * Unread bytes, in one piece however they arrived: `bytes` from `start` to `end`. Memory and copying stay linear
 * in the input, also when it comes a byte at a time. Bytes that were taken are never overwritten.
 */
export class ByteQueue {
  bytes: Buffer = EMPTY;
  start = 0;
  end = 0;
  /** `bytes` is the queue's own, so the room after `end` may be filled. */
  private ownsBytes = false;

  get length(): number {
    return this.end - this.start;
  }

  /** An empty queue takes `chunk` without copying it. */
  push(chunk: Buffer, length: number = chunk.length): void {
    if (this.start === this.end) {
      this.bytes = chunk;
      this.start = 0;
      this.end = length;
      this.ownsBytes = false;
      return;
    }
    if (!this.ownsBytes || this.end + length > this.bytes.length) this.moveTo(2 * this.length + length);
    this.end += chunk.copy(this.bytes, this.end, 0, length);
  }

  /** Copies what is left of a pushed chunk, so that its owner may use it again. */
  detach(): void {
    if (!this.ownsBytes && this.start < this.end) this.moveTo(this.length);
  }

  take(length: number): Buffer {
    const taken = this.bytes.subarray(this.start, this.start + length);
    this.skip(length);
    return taken;
  }

  /** As latin1, a character to a byte. */
  peekText(length: number): string {
    return this.bytes.toString('latin1', this.start, this.start + length);
  }

  skip(length: number): void {
    this.start += length;
    // An idle connection should not keep its last read alive.
    if (this.start === this.end) this.push(EMPTY);
  }

  private moveTo(capacity: number): void {
    const bytes = Buffer.allocUnsafe(capacity);
    this.end = this.bytes.copy(bytes, 0, this.start, this.end);
    this.start = 0;
    this.bytes = bytes;
    this.ownsBytes = true;
  }
}
