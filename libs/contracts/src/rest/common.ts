import { z } from 'zod';

export const defaultTenant = 'default';

/** Text that Postgres can store as it was sent. */
export function storableText(max: number): z.ZodString {
  return z
    .string()
    .trim()
    .max(max, `must be at most ${max} characters`)
    .refine((text) => !/[\0\p{Surrogate}]/u.test(text), 'must not hold a NUL or half of a surrogate pair');
}

export function requiredText(max: number): z.ZodString {
  return storableText(max).min(1, 'must not be empty');
}

export const timestampSchema = z.iso.datetime({ offset: true });
export const idSchema = z.uuid();

/** A whole number, or its digits as a URL or a shell script gives them. By default it fits a Postgres integer. */
export function wholeNumberParameter(
  min: number,
  max: number = 2 ** 31 - 1,
): z.ZodType<number, number | string> {
  const message = `must be a whole number from ${min} to ${max}`;
  return z.preprocess(
    (value: number | string) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int(message).min(min, message).max(max, message),
  );
}

export const tenantParams = z.object({ tenant: requiredText(100) });
export const serviceParams = tenantParams.extend({ service: requiredText(100) });
export const versionParams = serviceParams.extend({ version: wholeNumberParameter(1) });

export const pageQuery = z.object({
  cursor: storableText(2000).optional().describe("The previous page's nextCursor"),
  limit: wholeNumberParameter(1, 1000).default(100),
});
export type PageQuery = z.output<typeof pageQuery>;

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

export const fieldProblemSchema = z.object({
  /** Such as `role`. In a quota document the path starts at the document: `rules[0].limit`. */
  path: z.string(),
  message: z.string(),
  line: z.int().optional(),
  column: z.int().optional(),
});
export type FieldProblem = z.infer<typeof fieldProblemSchema>;

export const problemDocumentSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  /** A stable name for the cause, such as `stale-base`, `own-version` or `route-taken`. */
  code: z.string(),
  errors: z.array(fieldProblemSchema).optional(),
});
export type ProblemDocument = z.infer<typeof problemDocumentSchema>;

export const accountRefSchema = z.object({
  id: idSchema,
  name: z.string(),
  kind: z.enum(['person', 'service', 'system']),
});
export type AccountRef = z.infer<typeof accountRefSchema>;

/** Counts the entries of a list or record before `schema` reads each of them, so that too many are refused quickly. */
export function atMost<Schema extends z.ZodType>(
  max: number,
  message: string,
  schema: Schema,
): z.ZodType<z.output<Schema>, z.input<Schema>> {
  return z.preprocess((entries: z.input<Schema>, context) => {
    if (typeof entries === 'object' && Object.keys(entries ?? {}).length > max) context.addIssue(message);
    return entries;
  }, schema) as z.ZodType as z.ZodType<z.output<Schema>, z.input<Schema>>;
}

/** The code of a problem that is a question: the same request goes through once a person has confirmed it. */
export const NEEDS_CONFIRMATION = 'needs-confirmation';
