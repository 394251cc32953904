import type { VersionDiff } from '@weir/contracts';
import { shortFingerprint, toYaml, type YamlComment } from '@weir/policy';
import { structuredPatch } from 'diff';

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap';
  /** With its sign in front, so that it reads without colour. */
  text: string;
}

/** The time to compare grows with the square of the edits, and more than these would freeze the page. */
const maxEditsCompared = 2000;

function textOf(value: unknown, comments: YamlComment[] | undefined): string {
  return value === null || value === undefined ? '' : toYaml(value, comments);
}

function lineOf(signed: string): DiffLine {
  const sign = signed.charAt(0);
  return {
    kind: sign === '+' ? 'added' : sign === '-' ? 'removed' : 'same',
    text: `${sign} ${shortFingerprint(signed.slice(1))}`,
  };
}

function allLines(sign: string, text: string): DiffLine[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => lineOf(sign + line));
}

/** The lines in which two values differ as YAML, each with a few around it. */
export function diffLines(
  before: unknown,
  after: unknown,
  comments?: VersionDiff['yamlComments'],
): DiffLine[] {
  const [from, to] = [textOf(before, comments?.before), textOf(after, comments?.after)];
  const patch = structuredPatch('', '', from, to, '', '', { context: 6, maxEditLength: maxEditsCompared });
  if (!patch) return [...allLines('-', from), ...allLines('+', to)];
  return patch.hunks.flatMap(({ newStart, lines }): DiffLine[] => [
    ...(newStart > 1 ? [{ kind: 'gap' as const, text: `⋯ line ${newStart}` }] : []),
    ...lines.map(lineOf),
  ]);
}
