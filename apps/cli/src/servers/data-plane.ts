import { runWorkerProcess, startDataPlane } from '@weir/data-plane';
import { createLogger } from '@weir/runtime';
import type { ServerProcess } from './signals';

export async function runDataPlane({ log, attach }: ServerProcess, configPath?: string): Promise<void> {
  const starting = startDataPlane({ environment: process.env, configPath, log });
  // The first worker takes requests while the others are still starting.
  attach(starting);
  const node = await starting;
  log.info({ proxy: node.proxyUrl, check: node.checkUrl }, 'The data plane is listening');
}

export function runWorker(): void {
  runWorkerProcess(process.env, createLogger('data-plane'));
}
