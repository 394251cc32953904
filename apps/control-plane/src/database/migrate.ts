import { messageOf, UserError, type Logger } from '@weir/runtime';
import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SqlSession } from './connection';

// Prisma's own table, so that its command line agrees about what has been applied.
const createHistory = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY,
  checksum varchar(64) NOT NULL,
  finished_at timestamptz,
  migration_name varchar(255) NOT NULL,
  logs text,
  rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(),
  applied_steps_count integer NOT NULL DEFAULT 0
)`;

/** Makes control planes that start together migrate one after another. */
export const MIGRATION_LOCK_SQL = "SELECT pg_advisory_xact_lock(hashtext('weir:migrations'))";

interface MigrationRow {
  name: string;
  checksum: string;
  finished: boolean;
}

const checksumOf = (script: string): string => createHash('sha256').update(script).digest('hex');

/** Like Prisma, this allows for a checkout that changed the line endings. */
function matchesChecksum(script: string, checksum: string): boolean {
  return ['\n', '\r\n'].some((ending) => checksumOf(script.replace(/\r?\n/g, ending)) === checksum);
}

/**
 * The names of the applied migrations, read as `prisma migrate deploy` reads them: a row that was rolled back doesn't
 * count, one that never finished stops the start, and one with another checksum is warned of.
 */
async function appliedMigrations(
  session: SqlSession,
  scripts: ReadonlyMap<string, string>,
  log: Logger,
): Promise<Set<string>> {
  await session.runScript(`${MIGRATION_LOCK_SQL}; ${createHistory}`);
  const { rows } = await session.query<MigrationRow>(
    `SELECT migration_name AS name, checksum, finished_at IS NOT NULL AS finished
     FROM _prisma_migrations WHERE rolled_back_at IS NULL`,
  );
  for (const { name, checksum, finished } of rows) {
    const script = scripts.get(name);
    if (script === undefined) {
      throw new Error(`a newer release of Weir, or another program, wrote it (migration ${name} is unknown)`);
    }
    if (!finished) {
      throw new Error(
        `the migration ${name} failed or was interrupted. In its row of _prisma_migrations, set rolled_back_at ` +
          'once you have undone its changes, or finished_at once you have completed them',
      );
    }
    if (!matchesChecksum(script, checksum)) {
      log.warn(
        `The migration ${name} was applied with another checksum than this release's, so the tables may differ.`,
      );
    }
  }
  return new Set(rows.map(({ name }) => name));
}

/** Applies what is pending. It all happens in the session's transaction, so a failure leaves nothing behind. */
export async function migrate(session: SqlSession, directory: string, log: Logger): Promise<void> {
  const scripts = new Map(
    readdirSync(directory)
      .sort()
      .map((name) => [name, readFileSync(join(directory, name, 'migration.sql'), 'utf8')]),
  );
  try {
    const applied = await appliedMigrations(session, scripts, log);
    for (const [name, script] of scripts) {
      if (applied.has(name)) continue;
      await session.runScript(script);
      await session.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksumOf(script), name],
      );
    }
  } catch (error) {
    throw new UserError(`Cannot use the database: ${messageOf(error)}.`);
  }
}
