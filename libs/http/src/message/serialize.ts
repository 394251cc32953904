// Heads are latin1 strings, a character to a byte, so that bytes outside ASCII pass as they came.
import { STATUS_CODES } from 'node:http';
import type { Answer, HeaderList } from '../answer';
import type { HeaderLines } from '../fields';
import type { SocketWriter } from '../io/socket-writer';

export const CHUNKED_LINE = 'Transfer-Encoding: chunked\r\n';

export function headerLines(headers: Readonly<HeaderList>): HeaderLines {
  let lines = '';
  for (let at = 0; at < headers.length; at += 2) lines += `${headers[at]}: ${headers[at + 1]}\r\n`;
  return lines;
}

export function statusLine(status: number, reason: string = STATUS_CODES[status] ?? ''): string {
  return status === 200 && reason === 'OK' ? 'HTTP/1.1 200 OK\r\n' : `HTTP/1.1 ${status} ${reason}\r\n`;
}

let dated = { second: 0, text: '' };

/** The value of a `Date` header for now. */
export function httpDate(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== dated.second) dated = { second, text: new Date(second * 1000).toUTCString() };
  return dated.text;
}

export function writeBody(writer: SocketWriter, bytes: Buffer, isChunked: boolean): void {
  // An empty chunk would end the body.
  if (bytes.length === 0) return;
  if (isChunked) writer.writeText(`${bytes.length.toString(16)}\r\n`);
  writer.writeBytes(bytes);
  if (isChunked) writer.writeText('\r\n');
}

export function lastChunk(trailers: HeaderLines = ''): string {
  return `0\r\n${trailers}\r\n`;
}

/** A whole response after which the connection closes, for a request that could not be read. */
export function closingAnswerText({ status, headers, body }: Answer, method?: string): string {
  const bytes = Buffer.from(body).toString('latin1');
  const own = ['Date', httpDate(), 'Content-Length', String(bytes.length), 'Connection', 'close'];
  return `${statusLine(status)}${headerLines([...headers, ...own])}\r\n${method === 'HEAD' ? '' : bytes}`;
}
