import type { ServiceConfig } from '@weir/engine';
import { readQuotaFiles, listQuotaFiles, UserError, type Logger, type QuotaFiles } from '@weir/runtime';
import { isDeepStrictEqual } from 'node:util';
import { FileWatcher } from './file-watcher';

/** The last good config of a file or folder. It travels to the workers as JSON. */
export interface FileConfig {
  /** A service's version counts its changes since the node started. */
  services: ServiceConfig[];
  /** What is on disk now has problems. */
  broken: boolean;
  failures: number;
}

/** Follows a quota file, or a folder of them. */
export class ConfigWatcher extends FileWatcher<QuotaFiles> {
  current: FileConfig = { services: [], broken: false, failures: 0 };

  private constructor(
    private readonly path: string,
    private readonly log: Logger,
  ) {
    super();
  }

  /** Fails with every problem, since there is no last good config yet. */
  static async open(path: string, log: Logger): Promise<ConfigWatcher> {
    const watcher = new ConfigWatcher(path, log);
    const files = await watcher.readFirst();
    if (files.problems.length > 0) throw new UserError(files.problems.map(({ text }) => text).join('\n'));
    watcher.accept(files);
    return watcher;
  }

  protected list(): Promise<string[]> {
    return listQuotaFiles(this.path);
  }

  protected read(): Promise<QuotaFiles> {
    return readQuotaFiles(this.path);
  }

  protected accept({ services, problems, warnings }: QuotaFiles): void {
    if (problems.length > 0) {
      this.current = { ...this.current, broken: true, failures: this.current.failures + 1 };
      // Log collectors cut long lines, and `weir validate` lists the rest.
      const texts = problems.slice(0, 20).map(({ text }) => text);
      this.log.error(
        { problems: texts, total: problems.length },
        'The changed config has problems; the last good one stays',
      );
      return;
    }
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
