import { z } from 'zod';
import { timestampSchema } from '../rest/common';

export const REFUSAL_OUTCOMES = ['refused', 'blocked', 'unavailable', 'overloaded'] as const;

/** A digest of who was refused, the time in base 36, and a random part. */
const REFUSAL_ID = /^([0-9a-f]{12})-([0-9a-z]{8,9})-[0-9a-f]{4}$/;

export function formatRefusalId(sender: string, atMs: number, random: string): string {
  return `${sender}-${atMs.toString(36)}-${random}`;
}

/** An id tells whose refusal it was and when, so it leads to the caller also where its record was not kept. */
export function parseRefusalId(id: string): { sender: string; atMs: number } | undefined {
  const [, sender, time = ''] = REFUSAL_ID.exec(id) ?? [];
  return sender === undefined ? undefined : { sender, atMs: parseInt(time, 36) };
}

/** One rule's count of one caller. */
export const countSchema = z.object({
  owner: z.string().describe('The service whose document holds the rule: another one, for a shared quota'),
  rule: z.string(),
  caller: z.string().describe("Whose count it is: under `by: account`, the account's"),
});
export type Count = z.infer<typeof countSchema>;

export const refusalSchema = z.object({
  id: z.string().describe('As the client got it in X-Weir-Refusal-Id'),
  at: timestampSchema,
  service: z.string(),
  version: z.int(),
  location: z.string(),
  outcome: z.enum(REFUSAL_OUTCOMES).describe('429, 403, and 503 for want of Redis or for overload'),
  limits: z
    .array(countSchema.extend({ terms: z.string() }))
    .describe('The limits that refused, the longest wait first'),
  identities: z
    .array(z.string())
    .describe("The request's user, key, account and address, as far as it had them"),
  plan: z.string().nullable(),
  method: z.string().nullable(),
  path: z.string().nullable(),
  requestId: z.string().nullable(),
  traceId: z.string().nullable(),
  count: z.int().describe('This request, and the like ones that followed it within two seconds'),
});
export type Refusal = z.infer<typeof refusalSchema>;
