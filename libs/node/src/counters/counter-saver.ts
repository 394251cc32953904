import {
  readSnapshot,
  SnapshotMerger,
  type ChangeLog,
  type MemoryLimiter,
  type Snapshot,
} from '@weir/limiter';
import { BackgroundTask, messageOf, UserError, type Logger } from '@weir/runtime';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { claimFolder, listFolders, type CounterFolder, type CounterOwner } from './counter-folder';
import { Journal } from './journal';

/** With the time that a save takes, a kill loses 2 s at most. */
const SAVE_INTERVAL_MS = 1000;

export interface CounterSaverOptions extends CounterOwner {
  log: Logger;
  /** The one file in which release 0.1 saved all counters. It is moved into the journal. */
  snapshotFile?: string;
}

/** Keeps a memory limiter's counters on disk. Where it can't, it says so, keeps trying, and counting goes on. */
export class CounterSaver {
  private readonly saving: BackgroundTask;
  private readonly syncing: BackgroundTask;
  private readonly compacting: BackgroundTask;
  private readonly closing = new AbortController();
  private folder: CounterFolder | undefined;
  private journal: Journal | undefined;
  /** The batches of a save that has not ended, and the one of them that is being written. */
  private unsaved: Iterator<Snapshot, void> | undefined;
  private batch: Snapshot | undefined;
  private snapshotToRemove: string | undefined;

  private constructor(
    private readonly changes: ChangeLog,
    private readonly options: CounterSaverOptions,
  ) {
    const { log } = options;
    const failure = "The counts can't be saved in WEIR_DATA_DIR, so a restart would lose them";
    this.saving = new BackgroundTask(failure, log, () => this.saveChanges());
    // Apart from saving, so that a slow disk doesn't widen what a kill loses.
    this.syncing = new BackgroundTask(failure, log, async () => this.journal?.sync());
    this.compacting = new BackgroundTask("The saved counts can't be compacted", log, async () => {
      if (this.journal?.needsCompaction) await this.journal.draftCompaction(this.closing.signal);
    });
  }

  /** Restores the limiter's counters, which must be before its first decision, and starts saving them. */
  static async start(limiter: MemoryLimiter, options: CounterSaverOptions): Promise<CounterSaver> {
    const saver = new CounterSaver(limiter.trackChanges(), options);
    try {
      limiter.restore((await saver.read()).snapshot());
    } catch (error) {
      saver.folder?.release();
      throw error;
    }
    await saver.save();
    saver.saving.repeat(SAVE_INTERVAL_MS);
    return saver;
  }

  /** Saves what has changed. Never rejects. */
  save(): Promise<void> {
    return this.saving.run();
  }

  async close(): Promise<void> {
    const compactionStopped = this.compacting.stop();
    this.closing.abort();
    await compactionStopped;
    await this.save();
    await this.saving.stop();
    await this.syncing.run();
    this.folder?.release();
  }

  private async read(): Promise<SnapshotMerger> {
    const { log, snapshotFile } = this.options;
    // If the folder can't be claimed, the first save says why. It may still be readable.
    const journal = await this.claim().catch(async () => {
      const [own] = (await listFolders(this.options)).own;
      return own === undefined ? undefined : Journal.open(own);
    });
    const content = journal && (await readOrExplain(journal.path, () => journal.read()));
    if (content?.damagedLines) {
      log.warn(
        { file: journal?.path, lines: content.damagedLines },
        'Skipped incomplete lines of the saved counts',
      );
    }
    const merged = content?.merged ?? new SnapshotMerger(Date.now());
    if (snapshotFile && existsSync(snapshotFile)) {
      merged.add(
        await readOrExplain(snapshotFile, async () => readSnapshot(await readFile(snapshotFile, 'utf8'))),
      );
      this.unsaved = merged.batches();
      this.snapshotToRemove = snapshotFile;
    }
    return merged;
  }

  private async claim(): Promise<Journal> {
    this.folder ??= await claimFolder(this.options);
    return (this.journal ??= await Journal.open(this.folder.path));
  }

  private async saveChanges(): Promise<void> {
    const journal = await this.claim();
    await journal.finishCompaction();
    if (this.unsaved) await this.append(journal, this.unsaved);
    if (this.snapshotToRemove) {
      await journal.sync();
      await rm(this.snapshotToRemove, { force: true });
      this.snapshotToRemove = undefined;
    }
    await this.append(journal, this.changes.drain());
    if (this.saving.problem) this.options.log.info('The counts are saved again');
    if (journal.needsCompaction) void this.compacting.run();
  }

  private async append(journal: Journal, batches: Iterator<Snapshot, void>): Promise<void> {
    this.unsaved = batches;
    let appended = false;
    while ((this.batch ??= batches.next().value ?? undefined)) {
      await journal.append(this.batch);
      this.batch = undefined;
      appended = true;
    }
    this.unsaved = undefined;
    if (appended) void this.syncing.run();
  }
}

async function readOrExplain<Content>(file: string, read: () => Promise<Content>): Promise<Content> {
  try {
    return await read();
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error)} Remove the file to start with no counts.`);
  }
}
