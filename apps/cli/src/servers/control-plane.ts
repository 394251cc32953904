import { startControlPlane } from '@weir/control-plane';
import { assetsDirectory } from './assets';
import type { ServerProcess } from './signals';

export async function runControlPlane({ log, attach }: ServerProcess): Promise<void> {
  const plane = await startControlPlane({ environment: process.env, assetsDirectory, log });
  attach(plane);
  log.info({ url: plane.url }, 'The control plane is listening');
  if (plane.setupLink)
    console.error(`\nCreate the first admin with this link. It works once.\n  ${plane.setupLink}\n`);
}
