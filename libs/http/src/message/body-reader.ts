import type { Fields } from '../fields';
import { TOKEN } from './header-names';
import type { LineReader } from './line-reader';
import { ParseError } from './parse-error';
import { parseFields } from './parse-fields';

/** How a body's end is found: by its length in bytes, by its last chunk, or by the connection's end. */
export type Framing = number | 'chunked' | 'until-close';

const QUOTED_STRING = /"(?:[^"\\]|\\.)*"/.source;

/** Whatever stands in front of the server must have ended the chunk at the same byte, so nothing odd passes. */
export const STRICT_CHUNK_SIZE = new RegExp(
  `^[\\da-f]+(?:;${TOKEN}(?:=(?:${TOKEN}|${QUOTED_STRING}))?)*$`,
  'i',
);
/** Some servers pad their sizes to a fixed width. */
export const PADDED_CHUNK_SIZE = /^[\t ]*[\da-f]+[\t ]*(?:;|$)/i;

/** Takes one body out of its framing, in whatever pieces it comes. */
export class BodyReader {
  trailers: Fields | undefined = undefined;
  private state: 'data' | 'chunk-size' | 'chunk-end' | 'trailers' | 'done' = 'done';
  private isChunked = false;
  private bytesLeft = 0;

  constructor(
    private readonly lines: LineReader,
    private readonly chunkSizeLine: RegExp,
  ) {}

  get isDone(): boolean {
    return this.state === 'done';
  }

  get endsWithConnection(): boolean {
    return this.bytesLeft === Infinity;
  }

  begin(framing: Framing): void {
    this.trailers = undefined;
    this.isChunked = framing === 'chunked';
    this.bytesLeft = typeof framing === 'number' ? framing : this.isChunked ? 0 : Infinity;
    this.state = this.isChunked ? 'chunk-size' : framing === 0 ? 'done' : 'data';
  }

  /** The next piece, as a view of the input. Nothing: more input is needed, or the body `isDone`. */
  read(): Buffer | undefined {
    while (this.state !== 'data') if (!this.readFraming()) return undefined;
    const { input } = this.lines;
    const length = Math.min(input.length, this.bytesLeft);
    if (length === 0) return undefined;
    this.bytesLeft -= length;
    if (this.bytesLeft === 0) this.state = this.isChunked ? 'chunk-end' : 'done';
    return input.take(length);
  }

  private readFraming(): boolean {
    switch (this.state) {
      case 'chunk-size':
        return this.readChunkSize();
      case 'chunk-end':
        return this.readChunkEnd();
      case 'trailers':
        return this.readTrailers();
      default:
        return false;
    }
  }

  private readChunkSize(): boolean {
    const line = this.lines.readLine();
    if (line === undefined) return false;
    this.bytesLeft = this.chunkSizeLine.test(line) ? Number.parseInt(line, 16) : NaN;
    if (!Number.isSafeInteger(this.bytesLeft)) throw new ParseError("A chunk's size is malformed.");
    this.state = this.bytesLeft === 0 ? 'trailers' : 'data';
    return true;
  }

  private readChunkEnd(): boolean {
    const { input } = this.lines;
    const overruns = input.length > 0 && input.bytes[input.start] !== 13;
    if (overruns) throw new ParseError('A chunk is longer than its size says.');
    if (this.lines.readLine() === undefined) return false;
    this.state = 'chunk-size';
    return true;
  }

  private readTrailers(): boolean {
    const block = this.lines.readTrailers();
    if (block === undefined) return false;
    if (block.text !== '') this.trailers = parseFields(block);
    if (this.trailers?.names.some((name) => name === 'content-length' || name === 'transfer-encoding')) {
      throw new ParseError('A trailer cannot frame the body.');
    }
    this.state = 'done';
    return true;
  }
}
