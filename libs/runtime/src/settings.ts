import { parseRange } from '@weir/policy';
import { z } from 'zod';
import { UserError } from './errors';

export type Environment = Readonly<Record<string, string | undefined>>;

/**
 * Reads environment variables by a schema whose messages continue the variable's name ("must be …").
 * A blank variable counts as unset. Errors never repeat a value, since it may hold a password.
 */
export function readSettings<Schema extends z.ZodType>(
  schema: Schema,
  environment: Environment,
): z.output<Schema> {
  const given = Object.entries(environment)
    .map(([name, value]) => [name, value?.trim()])
    .filter(([, value]) => value);
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) =>
    `${String(path[0] ?? '')} ${message}`.trim(),
  );
  throw new UserError(problems.join('; '));
}

export function wholeNumberSetting(min: number, max: number): z.ZodType<number, string> {
  const message = `must be a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, message)
    .transform(Number)
    .pipe(z.number().min(min, message).max(max, message));
}

export const portSetting: z.ZodType<number, string> = wholeNumberSetting(1, 65_535);

export const hostSetting: z.ZodType<string, string> = z
  .string()
  .refine(
    (host) => z.union([z.ipv6(), z.hostname()]).safeParse(host).success,
    'must be an address or a host name',
  );

/** The settings that both planes read. */
export const commonSettings = {
  WEIR_HOST: hostSetting.default('127.0.0.1'),
  WEIR_DATA_DIR: z.string().default('.weir'),
  WEIR_TRUSTED_PROXIES: z
    .string()
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .refine((list) => list.every(parseRange), 'must be addresses and CIDR ranges, separated by commas')
    .default([]),
};
