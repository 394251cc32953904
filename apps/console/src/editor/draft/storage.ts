import { concealSecrets, type Problem, type QuotaDocument } from '@weir/policy';
import { z } from 'zod';
import { judge, type Content, type Draft } from './draft';

const mapping = z.record(z.string(), z.unknown());
const storedSchema = z.object({
  format: z.literal(1),
  base: z.object({ version: z.int(), document: mapping }).nullable(),
  content: z.union([z.object({ data: mapping }), z.object({ text: z.string() })]),
});

/** Text without these has nowhere to hold a key or a password, not even in a comment. */
const mayHoldSecrets = /overr?id|call?ers?\b|headers|apiKey"?:\s*[^\s{]|@/i;

/** Mistakes that leave it clear where the keys are. */
const harmlessMistake =
  /(^|\.)(service|name|limit|rate|burst|cost|costHeader|maxWait|until|methods|path|except|hosts|pathPrefix|exempt|corsOrigins|envoyDomains|upstreamTimeout)(\[\d+])?$/;

/** Undefined where a mistake hides which values are keys. */
function withoutSecrets(content: Content): Content | undefined {
  if (!mayHoldSecrets.test('text' in content ? content.text : JSON.stringify(content.data))) return content;
  const { data, problems } = judge(content);
  const isHarmless = ({ path, message }: Problem): boolean =>
    harmlessMistake.test(path) && !message.startsWith('Unknown field');
  if (!data || !problems.every(isHarmless)) return undefined;
  const copy = JSON.parse(JSON.stringify({ ...data, rules: data.rules ?? [] })) as QuotaDocument;
  concealSecrets(copy);
  return { data: copy };
}

/** Whether the draft was stored. If not, the one before it stays. */
export function storeDraft(storage: Storage, key: string, { base, content }: Draft): boolean {
  const safe = withoutSecrets(content);
  if (!safe) return false;
  try {
    storage.setItem(key, JSON.stringify({ format: 1, base, content: safe }));
    return true;
  } catch {
    // The browser's storage is full.
    return false;
  }
}

export function loadDraft(storage: Storage, key: string): Draft | undefined {
  try {
    const { base, content } = storedSchema.parse(JSON.parse(storage.getItem(key) ?? ''));
    return { base: base as Draft['base'], content };
  } catch {
    return undefined;
  }
}
