import type { PGlite, Transaction } from '@electric-sql/pglite';
import { UserError, type Logger } from '@weir/runtime';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DiskReserve, MIN_FREE_MEGABYTES } from './disk-reserve';
import { PostgresInstance } from './instance';

const ROOM_CHECK_INTERVAL_MS = 1000;
/** Each try at opening takes this thread for about a second. */
const REOPEN_INTERVAL_MS = 5000;
const SQLSTATE_DISK_FULL = '53100';
const SQLSTATE_READ_ONLY = '25006';

const DISK_FULL = `The disk is full. The embedded database needs ${MIN_FREE_MEGABYTES} MB free in WEIR_DATA_DIR.`;

const diskFullError = (): Error => Object.assign(new UserError(DISK_FULL), { code: SQLSTATE_DISK_FULL });

/**
 * The embedded database across crashes and full disks. After a crash it is opened again. Once the disk has been
 * full, transactions are read-only until there is room for the reserve again.
 */
export class EmbeddedPostgres {
  private readonly path: string;
  private readonly reserve: DiskReserve;
  private instance = new PostgresInstance();
  private queue: Promise<unknown> = Promise.resolve();
  private full = false;
  private closed = false;
  private checkRoomAt = 0;
  private reopenAt = 0;

  constructor(
    directory: string,
    private readonly log: Logger,
  ) {
    this.path = join(directory, 'database');
    this.reserve = new DiskReserve(directory);
  }

  get isFull(): boolean {
    return this.full;
  }

  async open(): Promise<void> {
    if (!existsSync(this.path)) await this.create();
    await this.reopen();
    this.holdReserve();
  }

  /** Runs `work` alone on the one connection. Single statements may write while the disk is full. */
  use<Result>(work: (postgres: PGlite) => Promise<Result>): Promise<Result> {
    return this.enqueue(async () => {
      if (this.closed) throw new Error('The embedded database is closed.');
      this.checkRoom();
      if (this.instance.crash) {
        if (performance.now() < this.reopenAt) throw this.explain(this.instance.crash);
        await this.reopen();
      }
      return this.explaining(work(this.instance.postgres));
    });
  }

  /** Its statements must go through `explaining`. */
  transaction(work: (tx: Transaction) => Promise<void>): Promise<void> {
    return this.use((postgres) =>
      postgres.transaction(async (tx) => {
        if (this.full) await tx.exec('SET TRANSACTION READ ONLY');
        await work(tx);
      }),
    );
  }

  /** Has a statement that failed for want of room fail with the error that says so. */
  async explaining<Result>(statement: Promise<Result>): Promise<Result> {
    try {
      return await statement;
    } catch (error) {
      throw this.explain(error);
    }
  }

  holdReserve(): void {
    if (!this.full) this.reserve.hold();
  }

  close(): Promise<void> {
    return this.enqueue(() => {
      this.closed = true;
      return this.instance.close();
    });
  }

  private enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  /** Built aside and then renamed, so that a first start that is cut short leaves no half-made database. */
  private async create(): Promise<void> {
    const draft = `${this.path}.new`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft, { mode: 0o700 });
    try {
      await this.instance.open(draft);
      await this.instance.close();
      renameSync(draft, this.path);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      throw this.instance.foundDiskFull
        ? new Error('The disk is full. A new database needs about 64 MB.')
        : error;
    }
  }

  private async reopen(): Promise<void> {
    const { crash } = this.instance;
    if (crash && !this.full)
      this.log.error({ err: crash }, 'The embedded database crashed; opening it again');
    this.instance = new PostgresInstance();
    try {
      await this.instance.open(this.path);
    } catch (error) {
      const canRetry = this.instance.foundDiskFull && this.reserve.releaseMore();
      const explained = this.explain(error);
      if (canRetry) return this.reopen();
      this.reopenAt = performance.now() + REOPEN_INTERVAL_MS;
      throw explained;
    }
  }

  private explain(error: unknown): unknown {
    const { code } = error as { code?: string };
    if (error instanceof UserError) return error;
    if (this.full && code === SQLSTATE_READ_ONLY) return diskFullError();
    if (code !== SQLSTATE_DISK_FULL && !this.instance.foundDiskFull) return error;
    // A crashed instance keeps the mark, since that is the reason for all its further errors.
    if (!this.instance.crash) this.instance.foundDiskFull = false;
    if (!this.full) this.log.error(`${DISK_FULL} Changes are refused until then`);
    this.full = true;
    this.checkRoomAt = performance.now() + ROOM_CHECK_INTERVAL_MS;
    this.reserve.release();
    return diskFullError();
  }

  private checkRoom(): void {
    if (!this.full || performance.now() < this.checkRoomAt) return;
    this.checkRoomAt = performance.now() + ROOM_CHECK_INTERVAL_MS;
    if (!this.reserve.hold()) return;
    this.full = false;
    this.reopenAt = 0;
    this.log.info('The disk has room again');
  }
}
