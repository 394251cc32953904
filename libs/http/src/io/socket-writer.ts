import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import { flushAtEndOfTurn } from './batching';

/** Up to here output is gathered in a string, which Node writes from the stack without allocating. */
const MAX_TEXT_BYTES = 16 * 1024;
/** Holds the largest read with its head and framing. */
const BLOCK_BYTES = 160 * 1024;
const MAX_SPARE_BLOCKS = 32;

const spareBlocks: Buffer[] = [];

/** Gathers what one turn of the event loop writes to a socket, and sends it in one system call. */
export class SocketWriter {
  /** Since when the peer has left more unread than the socket buffers. Infinity while it keeps up. */
  congestedSince = Infinity;
  /** How many writes the socket has been given. */
  sendCount = 0;
  private block: Buffer | undefined = undefined;
  private blockLength = 0;
  /** Latin1. It follows what is in `block`. */
  private text = '';
  private isScheduled = false;

  constructor(
    private readonly socket: Socket,
    onDrain: () => void,
  ) {
    socket.on('drain', () => {
      this.congestedSince = Infinity;
      onDrain();
    });
  }

  /** While it is, write no more until `onDrain`. */
  get isCongested(): boolean {
    return this.congestedSince !== Infinity;
  }

  /** Whether the kernel has everything that was written. */
  get isFlushed(): boolean {
    return this.text === '' && this.block === undefined && this.socket.writableLength === 0;
  }

  writeText(text: string): void {
    this.text += text;
    if (this.text.length > BLOCK_BYTES) this.flush();
    else this.schedule();
  }

  /** Copies `bytes`, so the caller may use them again at once. */
  writeBytes(bytes: Buffer): void {
    if (this.block === undefined && this.text.length + bytes.length <= MAX_TEXT_BYTES) {
      return this.writeText(bytes.toString('latin1'));
    }
    this.moveTextToBlock();
    for (let at = 0; at < bytes.length;) {
      if (this.blockLength === BLOCK_BYTES) this.sendBlock();
      const copied = bytes.copy(this.openBlock(), this.blockLength, at);
      this.blockLength += copied;
      at += copied;
    }
    this.schedule();
  }

  flush(): void {
    this.isScheduled = false;
    if (this.block !== undefined) {
      this.moveTextToBlock();
      this.sendBlock();
    } else if (this.text !== '') {
      this.sendText();
    }
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    flushAtEndOfTurn(this);
  }

  private openBlock(): Buffer {
    return (this.block ??= spareBlocks.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES));
  }

  private moveTextToBlock(): void {
    if (this.text === '') return;
    if (this.blockLength + this.text.length > BLOCK_BYTES) {
      this.sendBlock();
      return this.sendText();
    }
    this.blockLength += this.openBlock().write(this.text, this.blockLength, 'latin1');
    this.text = '';
  }

  private sendText(): void {
    const { text } = this;
    this.text = '';
    this.send(text);
  }

  private sendBlock(): void {
    const { block, blockLength } = this;
    if (block === undefined) return;
    this.block = undefined;
    this.blockLength = 0;
    this.send(block.subarray(0, blockLength), () => {
      if (spareBlocks.length < MAX_SPARE_BLOCKS && !this.socket.destroyed) spareBlocks.push(block);
    });
  }

  private send(data: string | Buffer, onSent?: () => void): void {
    if (!this.socket.writable) return;
    this.sendCount++;
    if (this.socket.write(data, 'latin1', onSent)) return;
    if (!this.isCongested) this.congestedSince = performance.now();
  }
}
