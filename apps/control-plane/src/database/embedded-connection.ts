import {
  BackgroundTask,
  loadFileLocks,
  messageOf,
  UserError,
  type FileLock,
  type Logger,
} from '@weir/runtime';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Connection } from './connection';
import { EmbeddedPostgres } from './embedded/embedded-postgres';
import { prismaAdapter } from './embedded/prisma-adapter';

const MAINTENANCE_INTERVAL_MS = 60_000;
const MAINTENANCE_DUE = `
  SELECT format('VACUUM (ANALYZE) %I', relname) AS statement FROM pg_stat_user_tables
    WHERE greatest(n_dead_tup, n_mod_since_analyze) > 1000 + n_live_tup / 5
  UNION ALL
  SELECT 'CHECKPOINT' FROM pg_control_checkpoint() WHERE pg_current_wal_lsn() - redo_lsn > 32e6`;

/** Two processes on one directory would lose rows. The kernel frees this lock however its holder ends. */
async function lockDirectory(directory: string): Promise<FileLock> {
  const lockFile = await loadFileLocks();
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    const lock = lockFile(join(directory, 'database.lock'));
    if (lock) return lock;
  } catch (error) {
    throw new UserError(`Cannot use the data directory: ${messageOf(error)}. Check WEIR_DATA_DIR.`);
  }
  throw new UserError(
    `The data directory ${directory} is in use by another Weir process. Stop that one, or set WEIR_DATA_DIR.`,
  );
}

/** PGlite has no background processes. Without this, its log and its dead rows would only ever grow. */
async function maintain(database: EmbeddedPostgres): Promise<void> {
  if (database.isFull) return;
  const due = await database.use((postgres) => postgres.query<{ statement: string }>(MAINTENANCE_DUE));
  for (const { statement } of due.rows) {
    await database.use((postgres) => postgres.exec(statement));
    // Each statement blocks this thread, which also serves the API.
    await setImmediate();
  }
  database.holdReserve();
}

export async function embeddedConnection(dataDirectory: string, log: Logger): Promise<Connection> {
  const directory = resolve(dataDirectory);
  const lock = await lockDirectory(directory);
  const database = new EmbeddedPostgres(directory, log);
  try {
    await database.open();
  } catch (error) {
    lock.release();
    throw new UserError(
      `Cannot open the embedded database in ${join(directory, 'database')}: ${messageOf(error)}`,
    );
  }
  const maintenance = new BackgroundTask("The embedded database can't be vacuumed", log, () =>
    maintain(database),
  );
  maintenance.repeat(MAINTENANCE_INTERVAL_MS);
  return {
    adapter: prismaAdapter(database),
    inTransaction: (work) =>
      database.use((postgres) =>
        postgres.transaction((tx) =>
          work({
            runScript: (script) => database.explaining(tx.exec(script)),
            query: (sql, values) => database.explaining(tx.query(sql, values)),
          }),
        ),
      ),
    async close() {
      await maintenance.stop();
      await database.close();
      lock.release();
    },
  };
}
