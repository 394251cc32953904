// Names, messages and comments come from other people, and a terminal would obey the control codes in them.
import { UserError } from '@weir/runtime';

export interface OutputOptions {
  json?: boolean;
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line, with control characters escaped. */
function printable(text: string): string {
  return text.replace(/\r?\n|\t/g, ' ').replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, escaped);
}

/** Escapes the control codes that JSON and YAML leave raw. They occur only in double quotes, so the value is unchanged. */
export function printData(text: string): void {
  process.stdout.write(text.replace(/[\x7f-\x9f]/g, escaped));
}

export function printJson(result: unknown): void {
  printData(`${JSON.stringify(result, null, 2)}\n`);
}

export function print({ json }: OutputOptions, result: unknown, lines: readonly string[]): void {
  if (json) printJson(result);
  else process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function failure(...lines: string[]): UserError {
  return new UserError(lines.map(printable).join('\n'));
}

type Cell = string | number | null;

/** Nothing at all for no rows. */
export function table(headings: readonly string[], rows: readonly Cell[][]): string[] {
  if (rows.length === 0) return [];
  const cells = [headings, ...rows].map((row) => row.map((cell) => printable(String(cell ?? '-'))));
  const widths = headings.map((_, at) => cells.reduce((most, row) => Math.max(most, row[at]!.length), 0));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at]!))
      .join('  ')
      .trimEnd(),
  );
}

/** To the second, in UTC. */
export function formatTime(time: string | null): string | null {
  return time && new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
