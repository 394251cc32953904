import { Injectable } from '@nestjs/common';
import type { FieldProblem } from '@weir/contracts';
import { isQuickToCheck } from '@weir/policy';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { invalidField, invalidFields } from '../http/problem';
import { ControlPlaneOptions } from '../options';
import { checkConfig, type CheckedConfig, type SentConfig } from './check-config';
import { FairQueue } from './fair-queue';
import type { VersionContent } from './version-store';

/** Enough for the largest document. The limit makes the thread collect its garbage early. */
const THREAD_LIMITS = { maxOldGenerationSizeMb: 192, maxYoungGenerationSizeMb: 8 };

const MAX_QUICK_COMMENTS_LENGTH = 16 * 1024;

/** Checks large documents in a thread, since one can take a second, in which the API would answer nobody. */
@Injectable()
export class ConfigReader {
  /** One thread runs at a time, which bounds their memory. */
  private readonly queue = new FairQueue();

  constructor(private readonly options: ControlPlaneOptions) {}

  /** Validates a document, and replaces the API keys in it by their fingerprints. */
  async read(tenant: string, sent: SentConfig): Promise<VersionContent & { warnings: FieldProblem[] }> {
    const comments = JSON.stringify(sent.yamlComments ?? sent.base?.comments ?? []);
    const { document, problems, ...checked } =
      isQuickToCheck(sent.config) && comments.length <= MAX_QUICK_COMMENTS_LENGTH
        ? checkConfig(sent)
        : await this.queue.run(tenant, () => this.checkInThread(sent));
    if (!document) {
      const errors = problems.map((problem) => ({ ...problem, path: problem.path || 'config' }));
      throw invalidFields(errors, 422);
    }
    if (document.service !== sent.service) {
      const message = `Is "${document.service}", but the URL names ${JSON.stringify(sent.service)}.`;
      throw invalidField('service', message, 422);
    }
    return { ...checked, document };
  }

  private async checkInThread(workerData: SentConfig): Promise<CheckedConfig> {
    const thread = new Worker(resolve(this.options.assetsDirectory, 'threads/check-config.mjs'), {
      workerData,
      resourceLimits: THREAD_LIMITS,
    });
    try {
      const [result] = (await once(thread, 'message')) as [CheckedConfig];
      return result;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw invalidField('config', 'Takes too much memory to check. Split it up.', 422);
    }
  }
}
