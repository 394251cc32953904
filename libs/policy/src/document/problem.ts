import type { z } from 'zod';
import { quote } from '../values/parsed';

export interface Problem {
  /** Such as `rules[0].limit`. Empty for the document as a whole. */
  path: string;
  /** The cause and the remedy. It never repeats a key. */
  message: string;
  line?: number;
  column?: number;
}

export type FieldPath = readonly PropertyKey[];

/** A problem whose path can still be followed into the file. */
export interface DocumentIssue {
  path: FieldPath;
  message: string;
  /** The last step of the path may be a secret: it locates the problem, but is not shown. */
  concealed?: boolean;
}

export function formatPath(path: FieldPath): string {
  return path
    .map((step, index) => {
      if (typeof step === 'number') return `[${step}]`;
      const name = String(step);
      if (!/^[\w$-]{1,60}$/.test(name)) return `[${quote(name)}]`;
      return index === 0 ? name : `.${name}`;
    })
    .join('');
}

export function toProblem({ path, message, concealed }: DocumentIssue): Problem {
  return { path: formatPath(concealed ? path.slice(0, -1) : path), message };
}

/** The most problems that an answer lists. A check stops soon after it has found more. */
export const MAX_PROBLEMS = 1000;

export const moreProblems = 'There are more problems. Fix those above first.';

export function capped(problems: Problem[]): Problem[] {
  if (problems.length <= MAX_PROBLEMS) return problems;
  return [...problems.slice(0, MAX_PROBLEMS), { path: '', message: moreProblems }];
}

/** `file:line: path: message`, with the parts that are known. */
export function formatProblem({ path, message, line }: Problem, file?: string): string {
  const place = file === undefined ? line && `line ${line}` : [file, line].filter(Boolean).join(':');
  return [place, path, message].filter(Boolean).join(': ');
}

const entryWithoutValue =
  'Has an entry without a value. Inside { }, put a list in [ ] and quote text with a comma.';

/** Needs issues that were made with `reportInput`. */
export function issuesOf(issues: readonly z.core.$ZodIssue[], base: FieldPath = []): DocumentIssue[] {
  return issues.flatMap((issue): DocumentIssue[] => {
    const path = [...base, ...issue.path];
    if (issue.code === 'invalid_union') {
      return issuesOf(issue.errors.find((branch) => !isOfOtherType(branch)) ?? issue.errors[0] ?? [], path);
    }
    if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
    const messages = issue.message.split('\n');
    return issue.keys.slice(0, MAX_PROBLEMS + 1).map((key, index): DocumentIssue => {
      const message = messages[index] ?? issue.message;
      const issueAtKey = { path: [...path, key], message };
      if (message.endsWith('?')) return issueAtKey;
      // `{ callers: key1, key2 }` makes a field of the second key, and `{ key1: 9/s }` of the first.
      if (issue.input?.[key] === null) return { ...issueAtKey, message: entryWithoutValue, concealed: true };
      if (!path.includes('overrides') || /^[a-z]{1,12}$/i.test(key)) return issueAtKey;
      return { ...issueAtKey, message: message.replace(` ${quote(key)}`, ''), concealed: true };
    });
  });
}

/** Whether a union's branch failed because the value is of another type altogether. */
function isOfOtherType(branch: readonly z.core.$ZodIssue[]): boolean {
  return branch.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === 'invalid_type' ||
        (issue.code === 'invalid_union' && issue.errors.every(isOfOtherType))),
  );
}
