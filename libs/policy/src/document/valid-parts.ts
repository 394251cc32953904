import type { z } from 'zod';
import { isRecord } from '../values/parsed';
import {
  documentSchema,
  overrideSchema,
  ruleSchema,
  type OverrideDocument,
  type QuotaDocument,
  type RuleDocument,
} from './schema';

/** The valid fields of a mapping. A field that is there but broken is `null`, so nothing is concluded from it. */
type ValidFields<Fields> = { [Key in keyof Fields]?: Fields[Key] | null };

export type PartialRule = ValidFields<Omit<RuleDocument, 'overrides'>> & {
  overrides?: ValidFields<OverrideDocument>[];
};
export type PartialDocument = ValidFields<Omit<QuotaDocument, 'rules'>> & { rules: PartialRule[] };

/** What can be relied on in an invalid document, so that one mistake doesn't hide those between other fields. */
export function validParts(document: unknown): PartialDocument {
  return {
    ...validFields(documentSchema, document, 'rules'),
    rules: entriesOf(document, 'rules').map((rule) => ({
      ...validFields(ruleSchema, rule, 'overrides'),
      overrides: entriesOf(rule, 'overrides').map((override) => validFields(overrideSchema, override)),
    })),
  };
}

function validFields<Schema extends z.ZodObject>(
  schema: Schema,
  mapping: unknown,
  skipped?: string,
): ValidFields<z.output<Schema>> {
  if (!isRecord(mapping)) return {};
  const entries = Object.entries<z.ZodType>(schema.shape)
    .filter(([key]) => key !== skipped && mapping[key] !== undefined)
    .map(([key, field]) => [key, field.safeParse(mapping[key]).data ?? null]);
  return Object.fromEntries(entries) as ValidFields<z.output<Schema>>;
}

function entriesOf(mapping: unknown, key: string): unknown[] {
  const entries = isRecord(mapping) ? mapping[key] : undefined;
  return Array.isArray(entries) ? entries : [];
}
