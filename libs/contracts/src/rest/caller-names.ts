import { readCaller, type CallerKind } from '@weir/policy';
import { z } from 'zod';
import { requiredText } from './common';

export const RECORD_KINDS: readonly CallerKind[] = ['user', 'apiKey', 'account'];
export const BLOCK_KINDS: readonly CallerKind[] = [...RECORD_KINDS, 'ip'];

export const SHORTENED_PROBLEM = 'has a shortened fingerprint. Give all of its 64 digits, or the key itself';

/** Gives each caller one spelling, and a key its fingerprint. */
function callerSchema(kinds: readonly CallerKind[]): z.ZodType<string, string> {
  return requiredText(2000).transform((text, context) => {
    const { name, isShortened, problem = SHORTENED_PROBLEM } = readCaller(text, { kinds });
    if (name !== undefined && !isShortened) return name;
    context.addIssue({ code: 'custom', message: problem });
    return z.NEVER;
  });
}

export const recordCallerSchema = callerSchema(RECORD_KINDS);
export const blockCallerSchema = callerSchema(BLOCK_KINDS);
