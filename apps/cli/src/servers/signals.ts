import { createLogger, type Logger } from '@weir/runtime';
import { releaseLostTerminalAtExit, terminalIsLost } from './terminal';

/** npm passes on a signal that the terminal has already sent to the whole group. */
const SAME_KEYPRESS_MS = 1000;
/** When to check for the terminal after a SIGHUP. Some terminals send the signal first and close afterwards. */
const TERMINAL_CHECKS_MS = [100, 500, 2000, 5000];

export interface RunningServer {
  close(): Promise<void>;
  reload?(): Promise<void>;
}

export interface ServerProcess {
  log: Logger;
  /** Sets the server that signals close or reload. Until then there is nothing to drain, so a stop exits at once. */
  attach: (server: RunningServer | Promise<RunningServer>) => void;
}

/**
 * SIGTERM and Ctrl+C close the server and exit 0, and a second Ctrl+C doesn't wait. SIGHUP reloads it, or closes
 * it if its terminal is gone.
 */
export function handleSignals(name: string): ServerProcess {
  const log = createLogger(name);
  let attached: RunningServer | Promise<RunningServer> | undefined;
  let stoppingSince: number | undefined;
  // The command itself reports a start that fails.
  const started = (): Promise<RunningServer | undefined> =>
    new Promise((resolve) => void Promise.resolve(attached).then(resolve, () => {}));

  async function stop(signal: NodeJS.Signals): Promise<void> {
    if (stoppingSince !== undefined) {
      if (signal === 'SIGINT' && performance.now() - stoppingSince > SAME_KEYPRESS_MS) process.exit(130);
      return;
    }
    stoppingSince = performance.now();
    log.info({ signal }, 'Stopping');
    try {
      await (await started())?.close();
      process.exit(0);
    } catch (error) {
      log.error({ err: error }, 'Could not stop cleanly');
      process.exit(1);
    }
  }

  async function hangUp(): Promise<void> {
    if (terminalIsLost()) return stop('SIGHUP');
    for (const delayMs of TERMINAL_CHECKS_MS) {
      setTimeout(() => terminalIsLost() && void stop('SIGHUP'), delayMs).unref();
    }
    const server = await started();
    log.info({ signal: 'SIGHUP' }, server?.reload ? 'Reloading' : 'There is nothing to reload');
    await server?.reload?.();
  }

  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => void stop(signal));
  process.on('SIGHUP', () => void hangUp());
  releaseLostTerminalAtExit();
  return { log, attach: (server) => void (attached = server) };
}

/** Terminals and service managers signal a whole group. Only its first process acts, so that nothing happens twice. */
export function leaveSignalsToParent(): void {
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
  releaseLostTerminalAtExit();
}
