// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- the package ships no types
/// <reference path="./fs-native-extensions.d.ts" />
import { closeSync, openSync } from 'node:fs';

export interface FileLock {
  release(): void;
}

/** Returns undefined while somebody else holds the lock. The kernel frees it however its holder ends. */
export type LockFile = (path: string) => FileLock | undefined;

/** Rejects where the native module can't be loaded, as on Linux without glibc. */
export async function loadFileLocks(): Promise<LockFile> {
  const { tryLock } = await import('fs-native-extensions');
  return (path) => {
    const descriptor = openSync(path, 'a');
    const release = (): void => closeSync(descriptor);
    let locked = false;
    try {
      locked = tryLock(descriptor);
    } finally {
      if (!locked) release();
    }
    return locked ? { release } : undefined;
  };
}
