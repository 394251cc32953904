// Decodes the text of requests. Node gives each byte of a header or target as one character.

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
const HIGH_BYTE = /[\x80-\xff]/;
const BYTES = /[\x80-\xff][^\u0100-\uffff]*/g;

/** Reads bytes as UTF-8 where they are that, so that `josé` is one caller in a header and in JSON. */
export function textOfBytes(bytes: string): string {
  if (!HIGH_BYTE.test(bytes)) return bytes;
  return bytes.replace(BYTES, (run) => {
    const codes = new Uint8Array(run.length);
    for (let index = 0; index < run.length; index++) codes[index] = run.charCodeAt(index);
    const text = utf8.decode(codes);
    return text.includes('\ufffd') ? run : text;
  });
}

/** Unlike `decodeURIComponent` it never fails: a stray `%` stands for itself. It also reads IIS's `%uXXXX`. */
export function bytesOfEscapes(escaped: string): string {
  return escaped.includes('%') ? unescape(escaped) : escaped;
}

/** A copy that is safe to cache. V8 makes a substring a view, which would hold its whole request in memory. */
export function unsliced(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}
