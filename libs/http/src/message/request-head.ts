import type { Fields } from '../fields';
import { HttpRequest, type HttpVersion } from '../http-request';
import type { LineReader } from './line-reader';
import { ParseError } from './parse-error';
import { keepsAlive, listItems, parseContentLength, parseFields } from './parse-fields';

/** A request's head, and what it says about its connection. */
export interface RequestHead {
  readonly request: HttpRequest;
  readonly framing: number | 'chunked';
  readonly keepAlive: boolean;
  /** The `Expect` header in lower case. HTTP/1.0 has none. */
  readonly expectation: string | undefined;
  /** The `Upgrade` header in lower case, where the request could change protocols. */
  readonly upgrade: string | undefined;
}

/** Methods are in upper case, as nginx has it: a server that reads `get` as GET would get past rules on methods. */
const REQUEST_LINE = /^[A-Z][A-Z_-]* [!-~\x80-\xff]+ HTTP\/1\.[01]\r/;

/** The next head of the input, once it is whole. Throws on one that two servers could read differently. */
export function readRequestHead(lines: LineReader, peer: string): RequestHead | undefined {
  const block = lines.readHead(REQUEST_LINE, 'request line');
  if (block === undefined) return undefined;
  const { text } = block;
  const methodEnd = text.indexOf(' ');
  const targetEnd = text.indexOf(' ', methodEnd + 1);
  const version = text[targetEnd + ' HTTP/1.'.length] === '1' ? '1.1' : '1.0';
  const fields = parseFields(block);
  const method = text.slice(0, methodEnd);
  if (method === 'CONNECT') throw new ParseError('This server opens no tunnels.', 501);
  if (fields.names.reduce((count, name) => count + Number(name === 'host'), 0) > 1) {
    throw new ParseError('The request has more than one Host header.');
  }

  const framing = framingOf(fields, version);
  const connection = fields.get('connection');
  const upgrade = version === '1.1' && framing === 0 ? fields.get('upgrade') : undefined;
  return {
    request: new HttpRequest(method, text.slice(methodEnd + 1, targetEnd), fields, peer, version),
    framing,
    keepAlive: keepsAlive(version, connection),
    expectation: version === '1.1' ? fields.get('expect')?.toLowerCase() : undefined,
    upgrade: upgrade && listItems(connection ?? '').includes('upgrade') ? upgrade.toLowerCase() : undefined,
  };
}

function framingOf(fields: Fields, version: HttpVersion): number | 'chunked' {
  const length = fields.get('content-length');
  const coding = fields.get('transfer-encoding');
  if (coding === undefined) return length === undefined ? 0 : parseContentLength(length);
  if (version === '1.0') throw new ParseError('HTTP/1.0 has no Transfer-Encoding.');
  if (length !== undefined)
    throw new ParseError('The request has both Content-Length and Transfer-Encoding.');
  if (coding.toLowerCase() === 'chunked') return 'chunked';
  const codings = listItems(coding);
  const isFramed =
    codings.length > 1 && !codings.includes('') && codings.indexOf('chunked') === codings.length - 1;
  throw new ParseError('The only transfer coding that is read here is chunked, once.', isFramed ? 501 : 400);
}
