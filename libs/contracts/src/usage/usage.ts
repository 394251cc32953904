import { z } from 'zod';
import { timestampSchema } from '../rest/common';

export const usageCountsSchema = z.object({
  allowed: z.int(),
  refused: z.int(),
  shadowRefused: z.int().describe('The part of `allowed` that a shadow rule would have refused'),
});
export type UsageCounts = z.infer<typeof usageCountsSchema>;

const namedCounts = z.array(usageCountsSchema.extend({ name: z.string() }));

export const usageSchema = z.object({
  from: timestampSchema,
  to: timestampSchema,
  stepMinutes: z.int(),
  keptDays: z.int(),
  totals: usageCountsSchema.extend({
    blocked: z.int().describe('Answered 403 for a block'),
    unavailable: z.int().describe('Answered 503 for want of Redis, or for overload'),
  }),
  series: z.array(usageCountsSchema.extend({ at: timestampSchema })),
  rules: namedCounts,
  locations: namedCounts,
  callersFrom: timestampSchema.describe('Callers are counted in periods of ten minutes, from this moment'),
  callers: z
    .array(usageCountsSchema.extend({ caller: z.string(), rule: z.string() }))
    .describe('The top callers. Among very many callers their counts may fall short'),
});
export type Usage = z.infer<typeof usageSchema>;

/** What a caller has left of one limit. */
const allowanceSchema = z.object({
  rule: z.string(),
  /** The service whose document holds the rule: another one, for a shared quota. */
  owner: z.string(),
  /** Whose count it is: under `by: account`, the account's. */
  caller: z.string(),
  shadow: z.boolean(),
  /** The limit in words. */
  terms: z.string(),
  limit: z.int(),
  burst: z.int(),
  windowSeconds: z.number(),
  remaining: z.int(),
  resetMs: z.number(),
});
export type Allowance = z.infer<typeof allowanceSchema>;

export const callerAllowancesSchema = z.object({
  caller: z.string(),
  locations: z.array(
    z.object({ name: z.string(), reachable: z.boolean(), limits: z.array(allowanceSchema) }),
  ),
});
export type CallerAllowances = z.infer<typeof callerAllowancesSchema>;
