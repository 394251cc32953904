import { PGlite, type Extension } from '@electric-sql/pglite';
import { messageOf } from '@weir/runtime';
import { fsyncSync } from 'node:fs';
import { isDiskFull } from './disk-reserve';

/** The parts of PGlite's Emscripten module that are replaced here. Its version is pinned. */
interface PostgresModule {
  FS: {
    streams: ({ nfd?: number } | null)[];
    close(stream: object): void;
  };
  NODEFS: {
    tryFSOperation: <Result>(operation: () => Result) => Result;
    stream_ops: { fsync?(stream: { nfd?: number }): number };
  };
  _PostgresMainLoopOnce: () => void;
  _PostgresMainLongJmp: () => void;
  _PostgresSendReadyForQueryIfNecessary: () => void;
  _pgl_pq_flush: () => void;
}

/** The `status` of what PGlite throws to reach Postgres's handler for an ordinary error. */
const LONGJMP_STATUS = 100;

const START_PARAMS = [
  // A commit must outlast a power cut, and `-F` turns fsync off.
  ...PGlite.defaultStartParams.filter((flag) => flag !== '-F'),
  ...['-c', 'wal_sync_method=fsync'],
  // PGlite's fallocate makes a sparse file, whose pages would find the disk full only after their commit.
  ...['-c', 'file_extend_method=write_zeros'],
  ...['-c', 'timezone=UTC'],
];

/** One run of PGlite, from its start to its close or crash. It adds the fsync and the crash handling that PGlite lacks. */
export class PostgresInstance {
  postgres!: PGlite;
  /** Set once Postgres has given up, as when it can't write its log. Only a new instance can go on. */
  crash: Error | undefined;
  /** Whether a file operation has found no room since this was last cleared. */
  foundDiskFull = false;
  private module: PostgresModule | undefined;
  private lastFatalLine: string | undefined;

  async open(path: string): Promise<void> {
    // An extension is the only way to the module before Postgres starts, and crash recovery needs fsync too.
    const fileHooks: Extension = {
      name: 'file-hooks',
      setup: (_, options: { preRun: unknown[] }) => {
        const preRun = [...options.preRun, (module: PostgresModule) => this.hookFiles(module)];
        return Promise.resolve({ emscriptenOpts: { ...options, preRun } });
      },
    };
    try {
      this.postgres = await PGlite.create(path, {
        startParams: START_PARAMS,
        extensions: { fileHooks },
        onStderr: (line) => {
          this.lastFatalLine = /(?:PANIC|FATAL): +(.*)/.exec(line)?.[1] ?? this.lastFatalLine;
          return true;
        },
      });
    } catch (error) {
      throw this.abandon(error);
    }
    this.hookMainLoop(this.module!);
  }

  async close(): Promise<void> {
    if (!this.crash) await this.postgres.close();
  }

  private hookFiles(module: PostgresModule): void {
    this.module = module;
    const { NODEFS } = module;
    const { tryFSOperation } = NODEFS;
    NODEFS.tryFSOperation = (operation) =>
      tryFSOperation(() => {
        try {
          return operation();
        } catch (error) {
          this.foundDiskFull ||= isDiskFull(error);
          throw error;
        }
      });
    NODEFS.stream_ops.fsync = ({ nfd }) => {
      if (nfd !== undefined) NODEFS.tryFSOperation(() => fsyncSync(nfd));
      return 0;
    };
  }

  /**
   * PGlite ignores a crash and calls the dead Postgres again, for ever. The only call whose exception leaves its loop
   * is the one to the error handler, so a crash is sent there, and nothing enters Postgres after it.
   */
  private hookMainLoop(module: PostgresModule): void {
    const { _PostgresMainLoopOnce: step } = module;
    module._PostgresMainLoopOnce = () => {
      try {
        if (!this.crash) return step();
      } catch (error) {
        if ((error as { status?: number }).status === LONGJMP_STATUS) throw error;
        this.abandon(error);
      }
      throw Object.assign(new Error(), { status: LONGJMP_STATUS });
    };
    for (const name of [
      '_PostgresMainLongJmp',
      '_PostgresSendReadyForQueryIfNecessary',
      '_pgl_pq_flush',
    ] as const) {
      const call = module[name];
      module[name] = () => {
        try {
          if (!this.crash) return call();
        } catch (error) {
          this.abandon(error);
        }
        throw this.crash!;
      };
    }
  }

  /** Closes the files without writing to them, so that the next instance recovers from the log as after a kill. */
  private abandon(cause: unknown): Error {
    this.crash = new Error(this.lastFatalLine ?? messageOf(cause), { cause });
    for (const stream of this.module?.FS.streams ?? []) if (stream?.nfd) this.module?.FS.close(stream);
    return this.crash;
  }
}
