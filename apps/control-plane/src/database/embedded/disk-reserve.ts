import { randomBytes } from 'node:crypto';
import { rmSync, statfsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const MEGABYTE = 2 ** 20;
/** Crash recovery may need a new segment of the write-ahead log, which takes 16 MB. */
const RESERVE_MEGABYTES = 24;
/** Kept back for the next start, since whatever filled the disk may take the released room too. */
const START_BYTES = 2 * MEGABYTE;
/** The reserve, and as much again to work in. */
export const MIN_FREE_MEGABYTES: number = 2 * RESERVE_MEGABYTES;

/** A user's quota and a limit on file size count too. */
export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', 'EFBIG'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** A file that only takes up room. Released when the disk is full, it lets the database open and be read. */
export class DiskReserve {
  private readonly file: string;

  constructor(private readonly directory: string) {
    this.file = join(directory, 'database.reserve');
  }

  /** False if there is no room for it. */
  hold(): boolean {
    const bytes = RESERVE_MEGABYTES * MEGABYTE;
    if (this.size() === bytes) return true;
    const { blocks, bavail, bsize } = statfsSync(this.directory);
    // A file system that doesn't know its size reports none.
    if (blocks > 0 && bavail * bsize < MIN_FREE_MEGABYTES * MEGABYTE) return false;
    try {
      // Random, since a file system may compress zeros to nothing.
      writeFileSync(this.file, randomBytes(bytes), { mode: 0o600 });
      return true;
    } catch (error) {
      this.release();
      if (isDiskFull(error)) return false;
      throw error;
    }
  }

  release(): void {
    if (this.size() > START_BYTES) truncateSync(this.file, START_BYTES);
  }

  /** Releases the next part: the bulk, and then what was kept back. False if nothing was left. */
  releaseMore(): boolean {
    const size = this.size();
    if (size > START_BYTES) this.release();
    else rmSync(this.file, { force: true });
    return size > 0;
  }

  private size(): number {
    return statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
  }
}
