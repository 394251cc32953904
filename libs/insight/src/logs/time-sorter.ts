import { messageOf, UserError } from '@weir/runtime';
import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

interface SorterSizes {
  /** How much is sorted in memory at a time, in characters of the lines that the items came from. */
  run: number;
  /** How many items are written, read and given out together. */
  block: number;
}

const SIZES: SorterSizes = { run: 4_000_000, block: 200 };

interface Timed {
  atMs: number;
}

/** A sorted stretch of the input: the block in memory, and where the others are in the file. */
interface SortedRun<Item> {
  items: Item[];
  next: number;
  blocks: { position: number; length: number }[];
}

/** Sorts any number of items by time in bounded memory, through a temporary file. Equal times keep their order. */
export class TimeSorter<Item extends Timed> {
  count = 0;
  private buffer: Item[] = [];
  private bufferSize = 0;
  private readonly runs: SortedRun<Item>[] = [];
  private file: number | undefined;
  private fileLength = 0;

  constructor(private readonly sizes: SorterSizes = SIZES) {}

  add(item: Item): void {
    this.buffer.push(item);
    this.count++;
  }

  /** Adds to the size of the input behind the buffer, and writes the buffer to disk once it holds a run's worth. */
  noteBytesRead(size: number): void {
    this.bufferSize += size;
    if (this.bufferSize < this.sizes.run) return;
    try {
      this.spill(this.takeSorted());
    } catch (error) {
      throw new UserError(
        `A long log is sorted in ${tmpdir()}, which failed: ${messageOf(error)}. Check TMPDIR.`,
      );
    }
  }

  *sorted(): Generator<Item[]> {
    const all = [...this.runs, { items: this.takeSorted(), next: 0, blocks: [] }];
    for (const run of all) if (run.items.length === 0) this.refill(run);
    const heads = Float64Array.from(all, ({ items }) => items[0]?.atMs ?? Infinity);
    let batch: Item[] = [];
    for (let left = this.count; left > 0; left--) {
      let first = 0;
      for (let index = 1; index < heads.length; index++) if (heads[index]! < heads[first]!) first = index;
      const run = all[first]!;
      batch.push(run.items[run.next++]!);
      if (run.next === run.items.length) this.refill(run);
      heads[first] = run.items[run.next]?.atMs ?? Infinity;
      if (batch.length < this.sizes.block && left > 1) continue;
      yield batch;
      batch = [];
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }

  private takeSorted(): Item[] {
    const items = this.buffer.sort((one, other) => one.atMs - other.atMs);
    this.buffer = [];
    this.bufferSize = 0;
    return items;
  }

  private spill(items: Item[]): void {
    this.file ??= openUnlinked();
    const blocks: SortedRun<Item>['blocks'] = [];
    for (let start = 0; start < items.length; start += this.sizes.block) {
      const bytes = Buffer.from(JSON.stringify(items.slice(start, start + this.sizes.block)));
      appendFileSync(this.file, bytes);
      blocks.push({ position: this.fileLength, length: bytes.length });
      this.fileLength += bytes.length;
    }
    this.runs.push({ items: [], next: 0, blocks });
  }

  private refill(run: SortedRun<Item>): void {
    const block = run.blocks.shift();
    run.next = 0;
    run.items = [];
    if (!block) return;
    const bytes = Buffer.allocUnsafe(block.length);
    readSync(this.file!, bytes, 0, block.length, block.position);
    run.items = JSON.parse(bytes.toString()) as Item[];
  }
}

/** A log may hold keys. An unlinked file can't be opened by others, and is freed however the process ends. */
function openUnlinked(): number {
  const path = join(tmpdir(), `weir-replay-${randomUUID()}`);
  const file = openSync(path, 'ax+', 0o600);
  rmSync(path);
  return file;
}
