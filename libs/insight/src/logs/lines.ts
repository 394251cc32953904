import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { messageOf, UserError } from '@weir/runtime';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const MAX_LINE = 65_536;
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

type Bytes = AsyncIterable<Uint8Array>;

/** The first few bytes, and the stream with them still in it. */
async function peek(bytes: Bytes): Promise<[start: Buffer, whole: Bytes]> {
  const source = bytes[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < 3) {
    const next = await source.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* whole(): Bytes {
    yield start;
    yield* { [Symbol.asyncIterator]: () => source };
  }
  return [start, whole()];
}

async function* gunzipped(bytes: Bytes): Bytes {
  const gunzip = createGunzip({ chunkSize: 65_536 });
  try {
    yield* pipeline(Readable.from(bytes), gunzip, () => {});
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    throw new UserError(`The log is gzipped, but damaged or cut short: ${messageOf(error)}.`);
  }
}

/** A log's lines, some hundreds at a time. A line of over 64 kB comes cut short. */
export async function* linesOf(log: Bytes, maxBytes: number): AsyncGenerator<string[]> {
  const [magic, packed] = await peek(log);
  const [start, bytes] = await peek(magic.subarray(0, 2).equals(GZIP_MAGIC) ? gunzipped(packed) : packed);
  const decoder = new TextDecoder(getBOMEncoding(start) ?? 'utf-8');
  let size = 0;
  let rest = '';
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > maxBytes) {
      throw new UserError(
        `The log unpacks to over ${maxBytes / 2 ** 20} MB. The command weir replay takes any size.`,
      );
    }
    const text = rest + decoder.decode(chunk, { stream: true });
    // A last CR waits for the LF that may follow it.
    const lines = text.includes('\r') ? text.split(/\r{0,2}\n|\r(?=[^\r\n])/) : text.split('\n');
    rest = lines.pop()!.slice(0, MAX_LINE);
    yield lines;
  }
  yield [rest + decoder.decode()];
}
