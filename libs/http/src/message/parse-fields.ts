import type { HeaderList } from '../answer';
import { Fields } from '../fields';
import { ParseError } from './parse-error';

export const TOKEN = /[\w!#$%&'*+.^`|~-]+/.source;

const WHOLE_TOKEN = new RegExp(`^${TOKEN}$`);

/** Common names skip validation and lower-casing, and then compare with constants by identity. */
const LOWER_CASE_NAMES = new Map(
  `Accept Accept-Encoding Accept-Language Accept-Ranges Authorization Cache-Control Connection Content-Encoding
  Content-Length Content-Type Cookie Date ETag Host Keep-Alive Last-Modified Origin Referer Server Set-Cookie
  Transfer-Encoding User-Agent Vary Via X-Api-Key X-Forwarded-For X-Forwarded-Host X-Forwarded-Method
  X-Forwarded-Proto X-Forwarded-Uri X-Real-IP X-Request-Id`
    .split(/\s+/)
    .flatMap((name) => {
      // V8 interns a string that has been a property's name.
      const lowerCase = Object.keys({ [name.toLowerCase()]: true })[0]!;
      return [name, lowerCase].map((spelling) => [spelling, lowerCase] as const);
    }),
);

function checkedLowerCase(name: string): string {
  if (WHOLE_TOKEN.test(name)) return name.toLowerCase();
  throw new ParseError('A header line is folded, or has no valid name before its colon.');
}

const isBlank = (code: number): boolean => code === 32 || code === 9;

/** Splits the lines of a `LineReader`'s block, from `start` on. */
export function parseFields(block: string, start: number): Fields {
  const list: HeaderList = [];
  const names: string[] = [];
  for (let at = start; at < block.length;) {
    const colon = block.indexOf(':', at);
    const name = colon === -1 ? '' : block.slice(at, colon);
    names.push(LOWER_CASE_NAMES.get(name) ?? checkedLowerCase(name));
    const lineEnd = block.indexOf('\r', colon);
    let from = colon + 1;
    let to = lineEnd;
    while (isBlank(block.charCodeAt(from))) from++;
    while (to > from && isBlank(block.charCodeAt(to - 1))) to--;
    list.push(name, block.slice(from, to));
    at = lineEnd + 2;
  }
  return new Fields(list, names);
}

/** The items of a header such as `Connection`, in lower case. */
export function listItems(value: string): string[] {
  return value.split(',').map((item) => item.trim().toLowerCase());
}

/** Repeated lines come joined with a comma, and so fail too. */
export function parseContentLength(value: string): number {
  const length = /^\d+$/.test(value) ? Number(value) : NaN;
  if (!Number.isSafeInteger(length)) throw new ParseError('Content-Length must be one whole number.');
  return length;
}

/** Whether a message leaves its connection open. */
export function keepsAlive(version: '1.0' | '1.1', connection: string | undefined): boolean {
  if (connection === undefined) return version === '1.1';
  if (connection === 'keep-alive') return true;
  const options = listItems(connection);
  return !options.includes('close') && (version === '1.1' || options.includes('keep-alive'));
}
