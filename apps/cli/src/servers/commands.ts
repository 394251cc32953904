import { Option, type Command } from 'commander';
import { handleSignals, leaveSignalsToParent } from './signals';
import type { UpOptions } from './up';

/** Each command handles signals before it loads its code, since an early SIGHUP would end the process. */
export function register(program: Command): void {
  program
    .command('up')
    .description('run the control plane, the console and one data plane on this machine')
    .option('--demo', 'add a sample API, limited to 5 requests a minute')
    .addOption(
      new Option('--traffic', 'also add a sample shop, and customers who call it').implies({ demo: true }),
    )
    .action(async (options: UpOptions) => {
      const server = handleSignals('weir');
      await (await import('./up')).up(server, options);
    });

  program
    .command('control-plane')
    .description('run the REST API and the console')
    .action(async () => {
      const server = handleSignals('control-plane');
      await (await import('./control-plane')).runControlPlane(server);
    });

  program
    .command('data-plane')
    .description('run the proxy and the decision service')
    .option('--config <path>', 'follow a quota file or folder in place of a control plane')
    .action(async (options: { config?: string }) => {
      const server = handleSignals('data-plane');
      await (await import('./data-plane')).runDataPlane(server, options.config);
    });

  // What `weir up` starts for its control plane.
  program.command('control-plane-child', { hidden: true }).action(async () => {
    leaveSignalsToParent();
    (await import('./control-plane-process/child')).runControlPlaneChild();
  });

  // What a data plane with several workers starts for each of them.
  program.command('worker', { hidden: true }).action(async () => {
    leaveSignalsToParent();
    (await import('./data-plane')).runWorker();
  });
}
