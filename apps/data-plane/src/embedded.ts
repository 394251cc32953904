import type { LocalNode, LocalUsage } from '@weir/contracts';
import { createMemoryLimiter } from '@weir/limiter';
import { createLocalNode, reportLocally } from '@weir/node';
import { messageOf, UserError, type Environment, type Logger } from '@weir/runtime';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { nodeIdOf, type DataPlane } from './node';
import { openNodeFiles } from './node-files';
import { readDataPlaneSettings, reportingOf, urlsOf } from './settings';
import { Worker } from './worker';

export interface EmbeddedDataPlane {
  /** For the control plane, which fills it before `start`. */
  localNode: LocalNode;
  localUsage: LocalUsage;
  start(): Promise<DataPlane>;
}

/** The node of a `weir up` without Redis. Its counters wait on disk between runs. */
export function createEmbeddedDataPlane(environment: Environment, log: Logger): EmbeddedDataPlane {
  const settings = readDataPlaneSettings(environment);
  const limiter = createMemoryLimiter({ log });
  const worker = new Worker(settings, { nodeId: nodeIdOf(settings), workerId: '0' }, limiter, log);
  const localNode = createLocalNode(worker.member);
  const localUsage = reportLocally(worker.member, reportingOf(settings));
  worker.reporting = localUsage;
  const countersFile = join(settings.WEIR_DATA_DIR, 'counters.json');

  async function restoreCounters(): Promise<void> {
    try {
      if (existsSync(countersFile)) limiter.restore(await readFile(countersFile, 'utf8'));
    } catch (error) {
      throw new UserError(`${countersFile}: ${messageOf(error)} Remove the file to start with no counts.`);
    }
  }

  async function saveCounters(): Promise<void> {
    await mkdir(settings.WEIR_DATA_DIR, { recursive: true });
    await writeFileAtomic(countersFile, limiter.save(), { mode: 0o600 });
  }

  return {
    localNode,
    localUsage,
    async start() {
      const files = await openNodeFiles(settings, log);
      await restoreCounters();
      await worker.serve(
        {
          ready: () => localNode.ready(),
          behind: () => false,
          failures: () => 0,
          close: saveCounters,
        },
        files.first.certificate,
      );
      files.watch(({ certificate }) => certificate && worker.useCertificate(certificate));
      return { ...urlsOf(settings), reload: () => files.reload(), close: () => worker.close() };
    },
  };
}
