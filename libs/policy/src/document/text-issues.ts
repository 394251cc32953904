import { isRecord } from '../values/parsed';
import type { DocumentIssue, FieldPath } from './problem';

function textProblem(text: string): string | undefined {
  if (text.includes('\uFFFD')) return 'Has a character that was not saved as UTF-8. Save the file as UTF-8.';
  if (/[\p{Cc}\p{Surrogate}\u200B\uFEFF]/u.test(text.trim())) {
    return 'Has a line break or an invisible character in it. Type it again.';
  }
  return undefined;
}

/** Text that could never match what it seems to say, or that a database would refuse. */
export function* textIssues(value: unknown, path: FieldPath = []): Generator<DocumentIssue> {
  if (typeof value === 'string') {
    const message = textProblem(value);
    if (message) yield { path, message };
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* textIssues(item, [...path, index]);
  } else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) {
      const message = key === '__proto__' ? 'This name is reserved. Use another.' : textProblem(key);
      if (message) yield { path: [...path, key], message };
      yield* textIssues(item, [...path, key]);
    }
  }
}
