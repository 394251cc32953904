import type { Fields } from '../fields';
import type { Framing } from './body-reader';
import type { LineReader } from './line-reader';
import { ParseError } from './parse-error';
import { keepsAlive, parseContentLength, parseFields } from './parse-fields';

export interface ResponseHead {
  readonly status: number;
  readonly reason: string;
  readonly fields: Fields;
  /** As announced. In a 304 or an answer to HEAD it describes a body that is not sent. */
  readonly contentLength: number | undefined;
  readonly framing: Framing;
  readonly keepAlive: boolean;
}

const STATUS_LINE = /^HTTP\/1\.[01] [1-9]\d\d[ \r]/;

export function hasNoBody(method: string, status: number): boolean {
  return method === 'HEAD' || status === 204 || status === 304;
}

/** The next head of the input, interim or final, once it is whole. Throws on one whose body has no certain end. */
export function readResponseHead(lines: LineReader, method: string): ResponseHead | undefined {
  const block = lines.readHead(STATUS_LINE, 'status line');
  if (block === undefined) return undefined;
  const { text } = block;
  const version = text['HTTP/1.'.length] === '1' ? '1.1' : '1.0';
  const isOk = text.startsWith('200 OK\r', 9);
  const status = isOk ? 200 : Number(text.slice(9, 12));
  const lineEnd = block.offsets[0]! - 2;
  const fields = parseFields(block);
  const length = fields.get('content-length');
  const contentLength = length === undefined ? undefined : parseContentLength(length);
  const coding = fields.get('transfer-encoding');
  if (
    coding !== undefined &&
    (length !== undefined || version === '1.0' || coding.toLowerCase() !== 'chunked')
  ) {
    throw new ParseError('Transfer-Encoding must be chunked, in HTTP/1.1 and without Content-Length.');
  }

  const announced = coding === undefined ? contentLength : 'chunked';
  if (status < 200 && announced) throw new ParseError(`A ${status} response cannot have a body.`);
  const framing = status < 200 || hasNoBody(method, status) ? 0 : (announced ?? 'until-close');
  // A server that announces a body for these may well send it, in front of the next response.
  const mayOverrun = (status === 204 && announced) || (status === 304 && announced === 'chunked');
  const hasCertainEnd = framing !== 'until-close' && !mayOverrun;
  const keepAlive = hasCertainEnd && keepsAlive(version, fields.get('connection'));
  return { status, reason: isOk ? 'OK' : text.slice(13, lineEnd), fields, contentLength, framing, keepAlive };
}
