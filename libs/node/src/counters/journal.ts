import { NewerFormatError, readSnapshot, SnapshotMerger, writeSnapshot, type Snapshot } from '@weir/limiter';
import { createReadStream, createWriteStream } from 'node:fs';
import { appendFile, open, rename, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';

const PRIVATE = { mode: 0o600 };
/** Below this, a journal is not worth compacting. */
const MIN_COMPACTION_BYTES = 4 * 2 ** 20;

export interface JournalContent {
  merged: SnapshotMerger;
  damagedLines: number;
}

/**
 * A file with a batch of changed counters on each line. Later lines win, and a damaged line loses only itself.
 * Calls of `append` and `finishCompaction` must not overlap.
 */
export class Journal {
  readonly path: string;
  private readonly draft: string;
  private size = 0;
  private compactAt = MIN_COMPACTION_BYTES;
  /** An earlier process may have been killed in the middle of a line. */
  private separator = '';
  private lastAppendFailed = false;
  /** How much of the journal the finished draft stands for. */
  private drafted: number | undefined;

  private constructor(folder: string) {
    this.path = join(folder, 'journal.jsonl');
    this.draft = `${this.path}.new`;
  }

  static async open(folder: string): Promise<Journal> {
    const journal = new Journal(folder);
    journal.size = await sizeOf(journal.path);
    if (journal.size > 0) journal.separator = '\n';
    return journal;
  }

  get needsCompaction(): boolean {
    return this.size >= this.compactAt && this.drafted === undefined;
  }

  /** Reads what it holds now, a line at a time, so that requests are served in between. */
  async read(signal?: AbortSignal): Promise<JournalContent> {
    const content = { merged: new SnapshotMerger(Date.now()), damagedLines: 0 };
    if (this.size === 0) return content;
    for await (const line of createInterface(createReadStream(this.path, { end: this.size - 1, signal }))) {
      try {
        if (line !== '') content.merged.add(readSnapshot(line));
      } catch (error) {
        if (error instanceof NewerFormatError) throw error;
        content.damagedLines++;
      }
    }
    return content;
  }

  /** A batch that failed may be appended again: whatever was written of it is removed first. */
  async append(batch: Snapshot): Promise<void> {
    const line = `${this.separator}${writeSnapshot(batch)}\n`;
    if (this.lastAppendFailed && (await sizeOf(this.path)) > this.size) await truncate(this.path, this.size);
    this.lastAppendFailed = true;
    await appendFile(this.path, line, PRIVATE);
    this.lastAppendFailed = false;
    this.size += Buffer.byteLength(line);
    this.separator = '';
  }

  async sync(): Promise<void> {
    if (this.size > 0) await syncFile(this.path);
  }

  /** Writes the live counters to a draft, while appends go on. */
  async draftCompaction(signal: AbortSignal): Promise<void> {
    const { size } = this;
    // Should this fail, it is tried again once the journal has grown.
    this.compactAt = size + MIN_COMPACTION_BYTES;
    try {
      const { merged } = await this.read(signal);
      await writeFile(this.draft, linesOf(merged.batches()), { ...PRIVATE, signal });
      await syncFile(this.draft);
      this.drafted = size;
    } catch (error) {
      await rm(this.draft, { force: true });
      throw error;
    }
  }

  /** If there is a finished draft, adds what has been appended since and makes it the journal. */
  async finishCompaction(): Promise<void> {
    const { drafted: start, size } = this;
    if (start === undefined) return;
    try {
      if (size > start) {
        const since = createReadStream(this.path, { start, end: size - 1 });
        await pipeline(since, createWriteStream(this.draft, { flags: 'a' }));
        await syncFile(this.draft);
      }
      const compacted = await stat(this.draft);
      await rename(this.draft, this.path);
      this.size = compacted.size;
      // Doubling keeps the work of compaction in proportion to what is appended.
      this.compactAt = 2 * this.size + MIN_COMPACTION_BYTES;
    } finally {
      this.drafted = undefined;
      await rm(this.draft, { force: true });
    }
  }
}

function* linesOf(batches: Iterable<Snapshot>): Generator<string> {
  for (const batch of batches) yield `${writeSnapshot(batch)}\n`;
}

async function sizeOf(path: string): Promise<number> {
  try {
    const stats = await stat(path);
    return stats.isFile() ? stats.size : 0;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 0;
    throw error;
  }
}

async function syncFile(path: string): Promise<void> {
  const file = await open(path, 'r+');
  await file.datasync().finally(() => file.close());
}
