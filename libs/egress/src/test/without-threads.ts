import { scratchDirectory } from '@weir/testing';
import { execFileSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';

/** Runs `work` while all of Node's threads are blocked. */
export async function withoutThreads(work) {
  const directory = scratchDirectory();
  const pipe = join(directory.path, 'pipe');
  execFileSync('mkfifo', [pipe]);
  // Each blocks a thread until the pipe has a writer.
  const readers = Array.from({ length: 8 }, () => open(pipe, 'r'));
  try {
    return await work();
  } finally {
    const writer = openSync(pipe, 'r+');
    for (const reader of readers) await (await reader).close();
    closeSync(writer);
    directory.remove();
  }
}
