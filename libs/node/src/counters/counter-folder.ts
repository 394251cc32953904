import { loadFileLocks, type FileLock, type LockFile } from '@weir/runtime';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A node that is stopping frees its ports just before its last save. Its successor waits this long for that. */
const HANDOVER_TIMEOUT_MS = 3000;
const HANDOVER_POLL_MS = 50;

export interface CounterOwner {
  dataDirectory: string;
  /** What stays the same when the node is started again, such as `up` or `port-8080`. */
  name: string;
  /** Tells apart nodes of one name. It may change between starts, as a container's host name does. */
  nodeId: string;
}

/** `counters/NAME.NUMBER/`, which one node at a time saves its counters in. */
export interface CounterFolder extends FileLock {
  path: string;
}

/** Locks the folder that this node used last, or else a free one of its name, or else a new one. */
export async function claimFolder(owner: CounterOwner): Promise<CounterFolder> {
  await mkdir(join(owner.dataDirectory, 'counters'), { recursive: true, mode: 0o700 });
  const lockFile = await loadFileLocks().catch(() => undefined);
  const { own, others } = await listFolders(owner);
  // Without locks, there is no telling whether another node is still running.
  const candidates = own.length > 0 || !lockFile ? own : others;

  let folder = lockFirst(candidates, lockFile);
  for (
    let waitedMs = 0;
    !folder && own.length > 0 && waitedMs < HANDOVER_TIMEOUT_MS;
    waitedMs += HANDOVER_POLL_MS
  ) {
    await sleep(HANDOVER_POLL_MS);
    folder = lockFirst(own, lockFile);
  }
  for (let number = 0; !folder; number++) {
    const path = join(owner.dataDirectory, 'counters', `${owner.name}.${number}`);
    const isNew = (await mkdir(path, { recursive: true })) !== undefined;
    if (isNew) folder = lockFirst([path], lockFile);
  }
  try {
    if (!own.includes(folder.path)) await writeFile(join(folder.path, 'node'), owner.nodeId);
    return folder;
  } catch (error) {
    folder.release();
    throw error;
  }
}

/** The folders of the owner's name, by whether this very node used them last. */
export async function listFolders(owner: CounterOwner): Promise<{ own: string[]; others: string[] }> {
  const root = join(owner.dataDirectory, 'counters');
  const folders = { own: [] as string[], others: [] as string[] };
  for (const name of (await readdir(root).catch(() => [])).sort()) {
    if (!name.startsWith(`${owner.name}.`)) continue;
    const nodeId = await readFile(join(root, name, 'node'), 'utf8').catch(() => '');
    (nodeId === owner.nodeId ? folders.own : folders.others).push(join(root, name));
  }
  return folders;
}

function lockFirst(paths: string[], lockFile: LockFile | undefined): CounterFolder | undefined {
  for (const path of paths) {
    const lock = lockFile ? lockFile(join(path, 'lock')) : { release() {} };
    if (lock) return { ...lock, path };
  }
  return undefined;
}
