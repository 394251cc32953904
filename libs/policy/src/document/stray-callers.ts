import { parseCaller } from '../matching';
import { callerParts } from '../matching/caller-names';
import { readCaller } from '../matching/typed-caller';
import { formatCallerSource, parseCallerSource } from '../values/caller-source';
import { listOf, unwrap } from '../values/parsed';
import type { DocumentIssue } from './problem';
import type { QuotaDocument } from './schema';

/**
 * Warns of the first value in each override's `callers` that names a caller of another kind than the rule counts, or
 * still has its kind in front. It must see the values before keys become fingerprints.
 */
export function* strayCallers({ rules }: QuotaDocument): Generator<DocumentIssue> {
  for (const [ruleIndex, { by, overrides = [] }] of rules.entries()) {
    const [first] = listOf(by);
    if (first === undefined) continue;
    const { kind } = unwrap(parseCallerSource(first));
    for (const [index, { callers = [] }] of overrides.entries()) {
      for (const [position, typed] of callers.entries()) {
        const message = strayMessage(typed, kind);
        if (!message) continue;
        yield { path: ['rules', ruleIndex, 'overrides', index, 'callers', position], message };
        break;
      }
    }
  }
}

function strayMessage(typed: string, counted: string): string | undefined {
  if (counted === 'ip' || !/[:.]/.test(typed)) return undefined;
  const isBare = !/^[a-z_-]+\s*:/i.test(typed);
  // A header, parameter or attribute may well hold an address, and a fingerprint stands for any of their values.
  if (isBare && !['user', 'account', 'apiKey'].includes(counted)) return undefined;
  if (typed.startsWith('sha256:') && counted === 'apiKey') return undefined;
  const named = parseCaller(callerParts(readCaller(typed).name ?? '')[0]!)?.source;
  if (!named || (named.kind === 'apiKey' && counted === 'apiKey')) return undefined;
  if (named.kind !== counted)
    return `Names a caller by ${formatCallerSource(named)}, but the rule counts by ${counted}, so it fits nobody.`;
  const prefix = formatCallerSource(named) + ('name' in named ? '=' : ':');
  return `Fits only a value that itself starts so. Write it without "${prefix}".`;
}
