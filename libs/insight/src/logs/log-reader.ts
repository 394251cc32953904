import { namedBy } from '../named-facts';
import type { ServicePolicy } from '@weir/policy';
import type { PastRequest } from '../simulation/past-request';
import { JsonLines } from './json-line';
import { parseTextLine } from './text-line';

const MAX_NAMED_LINES = 5;

/** The headers that can change what these documents do with a request. */
function headersUsedBy(policies: readonly ServicePolicy[]): string[] {
  const names = policies.flatMap(({ rules, apiKey, user }) => [
    ...namedBy(rules, 'header'),
    'header' in apiKey ? apiKey.header : 'authorization',
    ...(user && 'header' in user ? [user.header] : []),
  ]);
  return [...new Set([...names, 'x-forwarded-for', 'origin', 'access-control-request-method'])];
}

/** Some log formats end each object with a comma. */
function withoutComma(line: string): string {
  return line.endsWith(',') ? line.slice(0, -1) : line;
}

/** Turns lines of any known format into requests, and keeps count of those that are none. */
export class LogReader {
  skippedLines = 0;
  readonly firstSkippedLines: number[] = [];
  private lineNumber = 0;
  private readonly headers: string[];
  private readonly json: JsonLines;

  constructor(policies: readonly ServicePolicy[]) {
    this.headers = headersUsedBy(policies);
    this.json = new JsonLines(this.headers);
  }

  read(rawLine: string): PastRequest | undefined {
    this.lineNumber++;
    const line = rawLine.trim();
    if (line === '' || line.startsWith('#')) return undefined;
    const request = line.startsWith('{')
      ? this.json.parse(withoutComma(line))
      : parseTextLine(line, this.headers);
    if (!request && ++this.skippedLines <= MAX_NAMED_LINES) this.firstSkippedLines.push(this.lineNumber);
    return request;
  }
}
