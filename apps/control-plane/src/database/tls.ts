// The TLS parameters of a Postgres URL, with the meaning that libpq and psql give them. `pg` alone reads most modes as
// `verify-full`, and warns that it does.
import { messageOf, UserError } from '@weir/runtime';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { z } from 'zod';

export const tlsSettings = {
  PGSSLMODE: z.string().optional(),
  PGSSLROOTCERT: z.string().optional(),
  PGSSLCERT: z.string().optional(),
  PGSSLKEY: z.string().optional(),
  PGSSLCRL: z.string().optional(),
};

/** What this file reads from the URL, so `pg` must not see them. */
export const TLS_PARAMETERS = [
  'ssl',
  'sslmode',
  'sslrootcert',
  'sslcert',
  'sslkey',
  'sslpassword',
  'sslcrl',
  'uselibpqcompat',
];

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** `pg`'s own parameter, `ssl`. */
const MODE_BY_SSL: Record<string, string> = {
  true: 'verify-full',
  1: 'verify-full',
  false: 'disable',
  0: 'disable',
  'no-verify': 'no-verify',
};

/** A file that is named must exist. Otherwise psql's default file is read, if there is one. */
function readPem(parameter: string, named: string | undefined, defaultName: string): Buffer | undefined {
  const path = named || join(homedir(), '.postgresql', defaultName);
  try {
    return named || existsSync(path) ? readFileSync(path) : undefined;
  } catch (error) {
    throw new UserError(`Cannot read the ${parameter} of DATABASE_URL: ${messageOf(error)}.`);
  }
}

/** The values of `pg`'s `ssl` option to try, in order. False is plain text. */
export function tlsAttempts(
  url: Record<string, string | undefined>,
  settings: z.output<z.ZodObject<typeof tlsSettings>>,
): (ConnectionOptions | false)[] {
  const rootCert = url.sslrootcert ?? settings.PGSSLROOTCERT;
  const usesSystemRoots = rootCert === 'system';
  // A URL that asks for TLS in some other way never falls back to plain text.
  const impliesTls = url.sslrootcert ?? url.sslcert ?? url.sslnegotiation === 'direct';
  const defaultMode = usesSystemRoots ? 'verify-full' : impliesTls ? 'require' : 'prefer';
  const mode = url.sslmode ?? MODE_BY_SSL[url.ssl ?? ''] ?? settings.PGSSLMODE ?? defaultMode;
  if (!MODES.includes(mode) && mode !== 'no-verify') {
    throw new UserError(`The sslmode in DATABASE_URL or PGSSLMODE must be one of ${MODES.join(', ')}.`);
  }
  if (usesSystemRoots && mode !== 'verify-full')
    throw new UserError('sslrootcert=system needs sslmode=verify-full.');
  if (mode === 'disable') return [false];

  const ca =
    usesSystemRoots || mode === 'no-verify' ? undefined : readPem('sslrootcert', rootCert, 'root.crt');
  const cert = readPem('sslcert', url.sslcert ?? settings.PGSSLCERT, 'postgresql.crt');
  const tls: ConnectionOptions = {
    ca,
    crl: ca && readPem('sslcrl', url.sslcrl ?? settings.PGSSLCRL, 'root.crl'),
    cert,
    key: cert && readPem('sslkey', url.sslkey ?? settings.PGSSLKEY, 'postgresql.key'),
    passphrase: url.sslpassword,
    rejectUnauthorized: ca !== undefined || mode.startsWith('verify-'),
  };
  // Anybody can get a certificate from a public authority, so only a named one can do without the check of the host.
  if (ca && mode !== 'verify-full') tls.checkServerIdentity = () => undefined;
  if (mode === 'allow') return [false, tls];
  return mode === 'prefer' ? [tls, false] : [tls];
}
