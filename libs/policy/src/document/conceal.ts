import { isSecretHeader, isSecretSource } from '../matching';
import { parseCallerSource } from '../values/caller-source';
import { listOf } from '../values/parsed';
import { asFingerprint, concealKey } from '../values/secrets';
import { resolveApiKey } from './resolve';
import type { QuotaDocument } from './schema';

const conceal = (typed: unknown): string => asFingerprint(String(typed).trim());

/** Replaces every key by its fingerprint, in place. Only the fields that it reads need to be valid, as typed. */
export function concealSecrets(document: QuotaDocument): void {
  replaceSecrets(document, conceal, (typed) => concealKey(String(typed)));
}

export function countSecrets(document: QuotaDocument): number {
  let count = 0;
  const countOne: Replace = (secret) => {
    count++;
    return secret;
  };
  replaceSecrets(document, countOne, countOne);
  return count;
}

type Replace = (secret: string) => string;

function replaceSecrets(document: QuotaDocument, replaceHeader: Replace, replaceCaller: Replace): void {
  const apiKey = resolveApiKey(document.identity);
  for (const { match, by, overrides = [] } of document.rules) {
    if (match?.headers) {
      for (const [name, value] of Object.entries(match.headers)) {
        if (isSecretHeader(name.toLowerCase(), apiKey)) match.headers[name] = replaceHeader(value);
      }
    }
    const source = parseCallerSource(listOf(by)[0] ?? '').value;
    if (!source || !isSecretSource(source, apiKey)) continue;
    for (const override of overrides) {
      if (override.callers) override.callers = listOf(override.callers).map(replaceCaller);
    }
  }
}
