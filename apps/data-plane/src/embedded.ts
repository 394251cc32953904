import type { LocalNode, LocalUsage } from '@weir/contracts';
import { createMemoryLimiter } from '@weir/limiter';
import { CounterSaver, createLocalNode, reportLocally } from '@weir/node';
import type { Environment, Logger } from '@weir/runtime';
import { join } from 'node:path';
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

/** The node of a `weir up` without Redis. Its counters are saved in the data directory. */
export function createEmbeddedDataPlane(environment: Environment, log: Logger): EmbeddedDataPlane {
  const settings = readDataPlaneSettings(environment);
  const limiter = createMemoryLimiter({ log });
  const worker = new Worker(settings, { nodeId: nodeIdOf(settings), workerId: '0' }, limiter, log);
  const localNode = createLocalNode(worker.member);
  const localUsage = reportLocally(worker.member, reportingOf(settings));
  worker.reporting = localUsage;

  return {
    localNode,
    localUsage,
    async start() {
      const files = await openNodeFiles(settings, log);
      const saver = await CounterSaver.start(limiter, {
        dataDirectory: settings.WEIR_DATA_DIR,
        name: 'up',
        nodeId: worker.member.nodeId,
        log,
        snapshotFile: join(settings.WEIR_DATA_DIR, 'counters.json'),
      });
      await worker.serve(
        {
          ready: () => localNode.ready(),
          behind: () => false,
          failures: () => 0,
          close: () => saver.close(),
        },
        files.first.certificate,
      );
      files.watch(({ certificate }) => certificate && worker.useCertificate(certificate));
      return { ...urlsOf(settings), reload: () => files.reload(), close: () => worker.close() };
    },
  };
}
