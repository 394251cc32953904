// The lane keeps messages as latin1 strings, a character to a byte: V8 slices and joins those without copying.
import { STATUS_CODES } from 'node:http';
import { Fields, type Answer, type HeaderList } from '@weir/http';

/** The pattern of any number of well-formed header lines and the empty line after them. */
export const fieldBlock = /(?:[\w!#$%&'*+.^`|~-]+:[\t -~\x80-\xff]*\r\n)*\r\n/.source;

const isBlank = (code: number): boolean => code === 32 || code === 9;

/** Splits a `fieldBlock` that was found from `start` to `end`. */
export function readFields(text: string, start: number, end: number): Fields {
  const list: HeaderList = [];
  for (let at = start; at < end - 2;) {
    const colon = text.indexOf(':', at);
    const lineEnd = text.indexOf('\r', colon);
    let from = colon + 1;
    let to = lineEnd;
    while (isBlank(text.charCodeAt(from))) from++;
    while (to > from && isBlank(text.charCodeAt(to - 1))) to--;
    list.push(text.slice(at, colon), text.slice(from, to));
    at = lineEnd + 2;
  }
  return new Fields(list);
}

export function headerLines(headers: Readonly<HeaderList>): string {
  let lines = '';
  for (let at = 0; at < headers.length; at += 2) lines += `${headers[at]}: ${headers[at + 1]}\r\n`;
  return lines;
}

export function statusLine(status: number, reason: string = STATUS_CODES[status] ?? ''): string {
  return `HTTP/1.1 ${status} ${reason}\r\n`;
}

let dated = { second: 0, line: '' };

export function dateLine(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== dated.second) dated = { second, line: `Date: ${new Date(second * 1000).toUTCString()}\r\n` };
  return dated.line;
}

export const closeLine = 'Connection: close\r\n';

export function answerText({ status, headers, body }: Answer, method: string, closing: boolean): string {
  const length = body === '' ? 0 : Buffer.byteLength(body);
  const bytes = length === body.length ? body : Buffer.from(body).toString('latin1');
  const lengthLine = status === 204 ? '' : `Content-Length: ${length}\r\n`;
  const head = statusLine(status) + headerLines(headers) + lengthLine + dateLine();
  return `${head}${closing ? closeLine : ''}\r\n${method === 'HEAD' ? '' : bytes}`;
}
