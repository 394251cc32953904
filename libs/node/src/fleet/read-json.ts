import type { z } from 'zod';

/** As `schema.parse`, with an error of one line. */
export function checked<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new Error(`${issue?.path.join('.')} ${issue?.message}`.trim());
}

export function readJson<Value>(schema: z.ZodType<Value>, text: string): Value {
  return checked(schema, JSON.parse(text));
}
