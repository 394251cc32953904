import { Fields } from '../fields';
import { readHeaderName } from './header-names';
import type { Block } from './line-reader';
import { ParseError } from './parse-error';

const SPACE = 32;
const TAB = 9;

const isBlank = (code: number | undefined): boolean => code === SPACE || code === TAB;

function trimmed(text: string, from: number, to: number): string {
  while (from < to && isBlank(text.charCodeAt(from))) from++;
  while (to > from && isBlank(text.charCodeAt(to - 1))) to--;
  return text.slice(from, to);
}

/** Reads a block's lines from the first of its `offsets` on. */
export function parseFields({ text, bytes, start, offsets }: Block): Fields {
  const names: string[] = [];
  let isInForm = true;
  for (let index = 0; index < offsets.length - 1; index++) {
    const lineStart = start + offsets[index]!;
    const lineEnd = start + offsets[index + 1]! - 2;
    const name = readHeaderName(bytes, lineStart, lineEnd);
    names.push(name);
    const value = lineStart + name.length + 2;
    isInForm &&= bytes[value - 1] === SPACE && !isBlank(bytes[value]) && !isBlank(bytes[lineEnd - 1]);
  }
  if (isInForm) return new Fields(names, text, offsets);
  return Fields.of(
    names.flatMap(({ length }, index) => {
      const colon = offsets[index]! + length;
      return [text.slice(offsets[index], colon), trimmed(text, colon + 1, offsets[index + 1]! - 2)];
    }),
  );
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
