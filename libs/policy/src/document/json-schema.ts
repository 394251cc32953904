import { z } from 'zod';
import { unboundedSchemas } from './bounded';
import { documentSchema } from './schema';

/** For editors. It knows the fields and their types; only `checkDocument` knows every rule. */
export function quotaJsonSchema(): Record<string, unknown> {
  return { title: 'Weir quota document', ...toJsonSchema(documentSchema) };
}

function toJsonSchema(schema: z.ZodType): Record<string, unknown> {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override: ({ zodSchema, jsonSchema }) => {
      const unbounded = unboundedSchemas.get(zodSchema);
      if (unbounded) {
        const { $schema, ...entries } = toJsonSchema(unbounded);
        Object.assign(jsonSchema, entries);
      }
      if (!(zodSchema instanceof z.ZodObject)) return;
      // Zod marks some preprocessed fields as optional though they are not, so each is tried without a value.
      jsonSchema.required = Object.entries<z.ZodType>(zodSchema.shape)
        .filter(([, field]) => !field.safeParse(undefined).success)
        .map(([name]) => name);
    },
  });
}
