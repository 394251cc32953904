import type { ServiceConfig } from '@weir/engine';
import { readQuotaFiles, listQuotaFiles, UserError, type Logger, type QuotaFiles } from '@weir/runtime';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

/** The last good config of a file or folder. It travels to the workers as JSON. */
export interface FileConfig {
  /** A service's version counts its changes since the node started. */
  services: ServiceConfig[];
  /** What is on disk now has problems. */
  broken: boolean;
  failures: number;
}

const POLL_MS = 250;
/** Half of a file can be a valid one, so a change is read only after this many looks that find no other. */
const SETTLED_AFTER_LOOKS = 3;

/** Follows quota files. It polls, since change events miss a symlink swap and don't cross network mounts. */
export class FileWatcher {
  current: FileConfig = { services: [], broken: false, failures: 0 };
  private readState = '';
  private seenState = '';
  private quietLooks = 0;

  private constructor(
    private readonly path: string,
    private readonly log: Logger,
  ) {}

  /** Fails with every problem, since there is no last good config yet. */
  static async open(path: string, log: Logger): Promise<FileWatcher> {
    const watcher = new FileWatcher(path, log);
    watcher.readState = watcher.seenState = await stateOf(path);
    const files = await readQuotaFiles(path);
    if (files.problems.length > 0) throw new UserError(files.problems.map(({ text }) => text).join('\n'));
    watcher.adopt(files);
    return watcher;
  }

  /** Looks until the process ends. */
  async watch(onChange: (config: FileConfig) => void): Promise<never> {
    for (;;) {
      await sleep(POLL_MS, undefined, { ref: false });
      if (await this.look()) onChange(this.current);
    }
  }

  /** True if it has read a change. */
  async look(): Promise<boolean> {
    const state = await stateOf(this.path);
    this.quietLooks = state === this.seenState ? this.quietLooks + 1 : 0;
    this.seenState = state;
    if (state === this.readState || this.quietLooks < SETTLED_AFTER_LOOKS) return false;

    const files = await readQuotaFiles(this.path);
    if ((await stateOf(this.path)) !== state) return false;
    this.readState = state;
    if (files.problems.length === 0) {
      this.adopt(files);
    } else {
      this.current = { ...this.current, broken: true, failures: this.current.failures + 1 };
      const problems = files.problems.map(({ text }) => text);
      this.log.error({ problems }, 'The changed config has problems; the last good one stays');
    }
    return true;
  }

  private adopt({ services, warnings }: QuotaFiles): void {
    const before = new Map(this.current.services.map((config) => [config.policy.service, config]));
    const configs = services.map(({ policy }): ServiceConfig => {
      const earlier = before.get(policy.service);
      if (earlier && isDeepStrictEqual(earlier.policy, policy)) return earlier;
      return { tenant: 'default', version: (earlier?.version ?? 0) + 1, policy };
    });
    this.current = { ...this.current, services: configs, broken: false };
    for (const { text } of warnings) this.log.warn(text);
    this.log.info({ path: this.path, services: configs.length }, 'Read the config');
  }
}

/** Differs after any change to the files, to what their links point at, or to which there are. */
async function stateOf(path: string): Promise<string> {
  const files = await listQuotaFiles(path).catch(() => []);
  const states = files.map((file) =>
    stat(file).then(
      ({ ino, size, ctimeMs }) => [file, ino, size, ctimeMs],
      () => [file],
    ),
  );
  return JSON.stringify(await Promise.all(states));
}
