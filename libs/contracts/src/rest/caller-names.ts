import { canonicalCaller } from '@weir/policy';
import { z } from 'zod';
import { requiredText } from './common';

type CallerPrefix = 'user' | 'apiKey' | 'account' | 'ip';

const placeholders = { user: 'ID', apiKey: 'KEY', account: 'ID', ip: 'ADDRESS' };

/** Gives each caller one spelling, and a key its fingerprint. Messages quote nothing, since it may be a key. */
function callerSchema(kinds: CallerPrefix[]): z.ZodType<string, string> {
  const forms = kinds.map((kind) => `${kind}:${placeholders[kind]}`).join(', ');
  return requiredText(2000).transform((text, context) => {
    const refuse = (message: string): never => {
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    };
    const [, typedKind = '', value] = /^([\w-]+)\s*:\s*(.+)$/s.exec(text) ?? [];
    const kind = kinds.find((known) => known.toLowerCase() === typedKind.replace(/[_-]/, '').toLowerCase());
    if (!kind || !value) return refuse(`must be one of ${forms}`);
    return (
      canonicalCaller(`${kind}:${value}`) ??
      refuse('must be an address or a range, such as ip:203.0.113.0/24')
    );
  });
}

export const recordCallerSchema = callerSchema(['user', 'apiKey', 'account']);
export const blockCallerSchema = callerSchema(['user', 'apiKey', 'account', 'ip']);
