// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- the package ships no types
/// <reference path="./fs-native-extensions.d.ts" />
import { PGlite } from '@electric-sql/pglite';
import { BackgroundTask, messageOf, UserError, type Logger } from '@weir/runtime';
import { tryLock } from 'fs-native-extensions';
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { PrismaPGlite } from 'pglite-prisma-adapter';
import type { Connection } from './connection';

const upkeepIntervalMs = 60_000;
const upkeepDue = `
  SELECT format('VACUUM (ANALYZE) %I', relname) AS statement FROM pg_stat_user_tables
    WHERE greatest(n_dead_tup, n_mod_since_analyze) > 1000 + n_live_tup / 5
  UNION ALL
  SELECT 'CHECKPOINT' FROM pg_control_checkpoint() WHERE pg_current_wal_lsn() - redo_lsn > 32e6`;

interface NodeFileSystem {
  stream_ops: { fsync?(stream: { nfd?: number }): number };
}

/** Two processes on one directory would lose rows. The kernel frees this lock however its holder ends. */
function lockDirectory(directory: string): number {
  let descriptor: number;
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    descriptor = openSync(join(directory, 'database.lock'), 'a');
  } catch (error) {
    throw new UserError(`Cannot use the data directory: ${messageOf(error)}. Check WEIR_DATA_DIR.`);
  }
  if (tryLock(descriptor)) return descriptor;
  closeSync(descriptor);
  throw new UserError(
    `The data directory ${directory} is in use by another Weir process. Stop that one, or set WEIR_DATA_DIR.`,
  );
}

/** Built aside and then renamed, so that a first start that is cut short leaves no half-made database. */
async function createCluster(path: string): Promise<void> {
  const draft = `${path}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { mode: 0o700 });
  await (await PGlite.create(draft)).close();
  renameSync(draft, path);
}

/** PGlite turns fsync off (`-F`), and its file system ignores the call. A commit must outlast a power cut. */
async function openDurably(path: string): Promise<PGlite> {
  const postgres = await PGlite.create(path, {
    startParams: [
      ...PGlite.defaultStartParams.filter((flag) => flag !== '-F'),
      '-c',
      'wal_sync_method=fsync',
      '-c',
      'timezone=UTC',
    ],
  });
  const { NODEFS } = postgres.Module as unknown as { NODEFS: NodeFileSystem };
  NODEFS.stream_ops.fsync = ({ nfd }) => {
    if (nfd !== undefined) fsyncSync(nfd);
    return 0;
  };
  return postgres;
}

/** PGlite has no background processes. Without this, its log and its dead rows would only ever grow. */
function maintain(postgres: PGlite, log: Logger): () => Promise<void> {
  const upkeep = new BackgroundTask('Cannot tidy the embedded database', log, async () => {
    for (const { statement } of (await postgres.query<{ statement: string }>(upkeepDue)).rows) {
      await postgres.exec(statement);
      // Each statement blocks this thread, which may also be proxying.
      await setImmediate();
    }
  });
  upkeep.repeat(upkeepIntervalMs);
  return () => upkeep.stop();
}

export async function embeddedConnection(dataDirectory: string, log: Logger): Promise<Connection> {
  const lock = lockDirectory(resolve(dataDirectory));
  const path = resolve(dataDirectory, 'database');
  let postgres: PGlite;
  try {
    if (!existsSync(path)) await createCluster(path);
    postgres = await openDurably(path);
  } catch (error) {
    closeSync(lock);
    throw new UserError(`Cannot open the embedded database in ${path}: ${messageOf(error)}`);
  }
  const stopMaintenance = maintain(postgres, log);
  return {
    adapter: new PrismaPGlite(postgres),
    inTransaction: (work) =>
      postgres.transaction((tx) =>
        work({ runScript: (script) => tx.exec(script), query: (sql, values) => tx.query(sql, values) }),
      ),
    async close() {
      await stopMaintenance();
      await postgres.close();
      closeSync(lock);
    },
  };
}
