import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { messageOf, UserError } from '@weir/runtime';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const MAX_LINE_LENGTH = 65_536;
/** How much may be cut off an upload's long lines, in all. */
const MAX_CUT_LENGTH = 4 * 2 ** 20;
const GZIP_MAGIC = '1f8b';
/** How archives begin, in hex. One layer of gzip is unpacked: each further one would multiply the size by 1,000. */
const ARCHIVES = {
  'gzipped twice': GZIP_MAGIC,
  'a zip file': '504b0304',
  'packed with zstd': '28b52ffd',
  'packed with xz': 'fd377a58',
  'packed with bzip2': '425a68',
};
const MAGIC_BYTES = 4;

type Bytes = AsyncIterable<Uint8Array>;

/** The first few bytes, and the stream with them still in it. */
async function peek(bytes: Bytes): Promise<[start: Buffer, whole: Bytes]> {
  const source = bytes[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < MAGIC_BYTES) {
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

function startsWith(bytes: Buffer, magic: string): boolean {
  return bytes.toString('hex', 0, MAGIC_BYTES).startsWith(magic);
}

/** A log's lines, some hundreds at a time. A line of over 64 kB comes cut short. `maxBytes` is set for an upload. */
export async function* linesOf(log: Bytes, maxBytes: number | undefined): AsyncGenerator<string[]> {
  const [magic, packed] = await peek(log);
  const [start, bytes] = await peek(startsWith(magic, GZIP_MAGIC) ? gunzipped(packed) : packed);
  const archive = Object.entries(ARCHIVES).find(([, hex]) => startsWith(start, hex))?.[0];
  const decoder = new TextDecoder(getBOMEncoding(start) ?? 'utf-8');
  let size = 0;
  let cutLength = 0;
  let rest = '';
  for await (const chunk of bytes) {
    if (archive) throw new UserError(`The log is ${archive}. Unpack it first.`);
    size += chunk.length;
    const text = rest + decoder.decode(chunk, { stream: true });
    // A last CR waits for the LF that may follow it.
    const lines = text.includes('\r') ? text.split(/\r{0,2}\n|\r(?=[^\r\n])/) : text.split('\n');
    const last = lines.pop()!;
    rest = last.slice(0, MAX_LINE_LENGTH);
    cutLength += last.length - rest.length;
    if (maxBytes !== undefined) checkUpload(size, cutLength, maxBytes);
    yield lines;
  }
  yield [rest + decoder.decode()];
}

function checkUpload(size: number, cutLength: number, maxBytes: number): void {
  if (size > maxBytes) {
    throw new UserError(
      `The log unpacks to over ${maxBytes / 2 ** 20} MB. The command weir replay takes any size.`,
    );
  }
  if (cutLength > MAX_CUT_LENGTH)
    throw new UserError('The log has lines of far over 64 kB. Each request must have a line of its own.');
}
