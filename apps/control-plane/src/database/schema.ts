// Finds the Postgres schema that holds Weir's tables.
import { UserError, type Logger } from '@weir/runtime';
import { escapeIdentifier } from 'pg';
import type { SqlSession } from './connection';
import { MIGRATION_LOCK_SQL } from './migrate';

export interface SchemaChoice {
  /** What `?schema=` or the search path asks for. */
  requested: string;
  /** Where the tables are. */
  name: string;
  /** Whether a new session's unqualified names lead there already. */
  isCurrent: boolean;
}

/** The installation in a schema, if this role can read one. `requested` is null until this release has opened it. */
async function installationIn(
  session: SqlSession,
  schema: string,
): Promise<{ requested: string | null } | undefined> {
  const readable = await session.query(
    `SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
     WHERE nspname = $1 AND relname = 'Installation'
       AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(pg_class.oid, 'SELECT')`,
    [schema],
  );
  if (readable.rows.length === 0) return undefined;
  const table = `${escapeIdentifier(schema)}."Installation"`;
  const { rows } = await session.query<{ requested: string | null }>(
    `SELECT to_jsonb(installation) ->> 'requestedSchema' AS requested FROM ${table} AS installation`,
  );
  return rows[0];
}

/**
 * Release 0.1 kept its data in `public` whatever schema was asked for. Such an installation goes on using it.
 * Once it has recorded the name that it is opened by, any other name is free for a new installation.
 */
async function isInPublic(session: SqlSession, requested: string, isFromUrl: boolean): Promise<boolean> {
  const own = await installationIn(session, requested);
  const inPublic = await installationIn(session, 'public');
  if (own?.requested || !inPublic) return false;
  // Under another search path, 0.1 also left a set of tables there. Without them, this is a new installation.
  return inPublic.requested === null ? isFromUrl || own !== undefined : inPublic.requested === requested;
}

/** Creates the schema if the URL names one that doesn't exist, as Prisma does. */
export async function chooseSchema(
  session: SqlSession,
  fromUrl: string | undefined,
  log: Logger,
): Promise<SchemaChoice> {
  await session.runScript(MIGRATION_LOCK_SQL);
  const current = (await session.query<{ name: string | null }>('SELECT current_schema() AS name')).rows[0]
    ?.name;
  const requested = fromUrl || current;
  if (!requested) {
    throw new UserError(
      "none of the schemas in the role's search_path exists. Create one, or add ?schema=NAME to DATABASE_URL",
    );
  }
  // Prisma doesn't escape the name, and Postgres would cut a longer one short.
  if (requested.includes('"') || Buffer.byteLength(requested) > 63) {
    throw new UserError("a schema's name can have at most 63 bytes, and no double quote");
  }
  if (requested !== 'public' && (await isInPublic(session, requested, Boolean(fromUrl)))) {
    log.warn(
      `The schema ${requested} is asked for, but this installation's tables are in public, and are used there.`,
    );
    return { requested, name: 'public', isCurrent: current === 'public' };
  }
  // IF NOT EXISTS would need the right to create schemas, even where it exists.
  const { rows } = await session.query('SELECT FROM pg_namespace WHERE nspname = $1', [requested]);
  if (rows.length === 0) await session.runScript(`CREATE SCHEMA ${escapeIdentifier(requested)}`);
  return { requested, name: requested, isCurrent: requested === current };
}

/** Call after the migrations. */
export async function recordRequestedSchema(session: SqlSession, requested: string): Promise<void> {
  await session.query('UPDATE "Installation" SET "requestedSchema" = $1 WHERE "requestedSchema" IS NULL', [
    requested,
  ]);
}
