import { MemoryLimiter } from '@weir/limiter';
import {
  CounterSaver,
  followControlPlane,
  followFiles,
  openLimiter,
  reportThroughRedis,
  type WorkerIdentity,
} from '@weir/node';
import { checkTopology } from '@weir/redis';
import { UserError, type Environment, type Logger } from '@weir/runtime';
import { availableParallelism, hostname } from 'node:os';
import { boundHeapGrowth } from './heap-growth';
import { openNodeFiles, type NodeFiles } from './node-files';
import { readDataPlaneSettings, reportingOf, urlsOf, type NodeUrls, type Settings } from './settings';
import { Worker } from './worker';
import { Supervisor } from './workers/supervisor';

export interface DataPlane extends NodeUrls {
  /** Reads the certificate and the quota files again. */
  reload(): Promise<void>;
  close(): Promise<void>;
}

export interface DataPlaneOptions {
  environment: Environment;
  /** A quota file or folder. Without it, the config comes from Redis. */
  configPath?: string;
  log: Logger;
}

interface RunningWorker {
  worker: Worker;
  useFiles(changed: NodeFiles): void;
  close(): Promise<void>;
}

export async function startDataPlane({ environment, configPath, log }: DataPlaneOptions): Promise<DataPlane> {
  const settings = readDataPlaneSettings(environment);
  if (!configPath && !settings.REDIS_URL) {
    throw new UserError('Set REDIS_URL to follow a control plane, or name a quota file with --config.');
  }
  if (settings.REDIS_URL) await checkTopology(settings.REDIS_URL, 'REDIS_URL');
  const watched = await openNodeFiles(settings, log, configPath);
  const files = watched.first;
  const nodeId = nodeIdOf(settings);
  const count = workerCountOf(settings);
  const workers =
    count === 1
      ? await startWorker(settings, { nodeId, workerId: '0' }, files, log)
      : await new Supervisor({ count, nodeId, environment, files, log }).start();
  watched.watch((changed) => workers.useFiles(changed));
  return { ...urlsOf(settings), reload: () => watched.reload(), close: () => workers.close() };
}

function workerCountOf(settings: Settings): number {
  return settings.WEIR_WORKERS ?? (settings.REDIS_URL ? availableParallelism() : 1);
}

export function nodeIdOf(settings: Settings): string {
  return `${hostname()}:${settings.WEIR_PROXY_PORT}`;
}

export async function startWorker(
  settings: Settings,
  identity: WorkerIdentity,
  files: NodeFiles,
  log: Logger,
  scrape?: () => Promise<string>,
): Promise<RunningWorker> {
  boundHeapGrowth();
  const {
    REDIS_URL: redisUrl,
    WEIR_STORE_TIMEOUT_MS: storeTimeoutMs,
    WEIR_DATA_DIR: dataDirectory,
  } = settings;
  const limiter = await openLimiter(redisUrl, storeTimeoutMs, log);
  const owner = { dataDirectory, name: `port-${settings.WEIR_PROXY_PORT}`, nodeId: identity.nodeId };
  const saver =
    limiter instanceof MemoryLimiter ? await CounterSaver.start(limiter, { ...owner, log }) : undefined;
  const worker = new Worker(settings, identity, limiter, log);
  const { member } = worker;
  const fleet = redisUrl ? { redisUrl, dataDirectory, localWorkers: workerCountOf(settings) } : undefined;
  const fileSource = files.config && (await followFiles(member, files.config, fleet));
  if (!fileSource) worker.reporting = reportThroughRedis(member, reportingOf(settings), redisUrl!);
  const source = fileSource ?? (await followControlPlane(member, fleet!));
  await worker.serve(source, files.certificate, scrape);
  return {
    worker,
    useFiles({ config, certificate }) {
      if (config) fileSource?.use(config);
      if (certificate) worker.useCertificate(certificate);
    },
    close: () => worker.close().finally(() => saver?.close()),
  };
}
