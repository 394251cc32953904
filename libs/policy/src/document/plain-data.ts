import { isRecord } from '../values/parsed';
import type { DocumentIssue, FieldPath } from './problem';

export const MAX_DOCUMENT_BYTES = 2 * 1024 * 1024;
export const MAX_RULES = 5000;
export const tooLarge = 'Is larger than 2 MB, the most that Weir reads at once. Split it up.';

const MAX_DEPTH = 12;
const MAX_QUICK_BYTES = 16 * 1024;

export function tooManyRules(count: number): string {
  return `Has ${count.toLocaleString('en-US')} rules, and a document may have 5,000. Split the service, or widen paths with /*.`;
}

/** Why a document is not worth reading any further. */
export function sizeFinding(document: unknown): DocumentIssue | undefined {
  if (isRecord(document) && Array.isArray(document.rules) && document.rules.length > MAX_RULES) {
    return { path: ['rules'], message: tooManyRules(document.rules.length) };
  }
  const message = excess(document, MAX_DOCUMENT_BYTES);
  return message === undefined ? undefined : { path: [], message };
}

/** Whether a document, as data or as text, is checked or refused within milliseconds. */
export function isQuickToCheck(document: string | object): boolean {
  // Aliases can make a short text stand for a large document.
  if (typeof document === 'string') return document.length <= MAX_QUICK_BYTES && !/&\S/.test(document);
  return excess(document, MAX_QUICK_BYTES) === undefined || sizeFinding(document) !== undefined;
}

/** Its time is bounded, even on a cyclic value. */
function excess(document: unknown, maxBytes: number): string | undefined {
  let size = 0;
  const pending = [{ value: document, depth: 0 }];
  for (const { value, depth } of pending) {
    if (depth > MAX_DEPTH) return 'Is nested far deeper than a quota document.';
    if (typeof value === 'string') size += value.length;
    else if (typeof value === 'object' && value !== null) {
      const children: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
      size += children.length;
      if (size <= maxBytes) for (const child of children) pending.push({ value: child, depth: depth + 1 });
    }
    if (size > maxBytes) return tooLarge;
  }
  return undefined;
}

function textProblem(text: string): string | undefined {
  if (text.includes('\uFFFD')) return 'Has a character that was not saved as UTF-8. Save the file as UTF-8.';
  if (/[\p{Cc}\p{Surrogate}\u200B\uFEFF]/u.test(text.trim())) {
    return 'Has a line break or an invisible character in it. Type it again.';
  }
  return undefined;
}

/** Text that could never match what it seems to say, or that a database would refuse. */
export function* textFindings(value: unknown, path: FieldPath = []): Generator<DocumentIssue> {
  if (typeof value === 'string') {
    const message = textProblem(value);
    if (message) yield { path, message };
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* textFindings(item, [...path, index]);
  } else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) {
      const message = key === '__proto__' ? 'This name is reserved. Use another.' : textProblem(key);
      if (message) yield { path: [...path, key], message };
      yield* textFindings(item, [...path, key]);
    }
  }
}
