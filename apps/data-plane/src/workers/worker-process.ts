import { messageOf, type Environment, type Logger } from '@weir/runtime';
import { startWorker } from '../node';
import { readDataPlaneSettings } from '../settings';
import type { ToSupervisor, ToWorker } from './messages';

/** Runs this process as one of a supervisor's workers, until the supervisor stops it or is gone. */
export function runWorkerProcess(environment: Environment, log: Logger): void {
  const scrapes: ((text: string) => void)[] = [];
  const scrape = (): Promise<string> =>
    new Promise((resolve) => {
      scrapes.push(resolve);
      send({ weir: 'scrape' });
    });

  let starting: ReturnType<typeof startWorker> | undefined;
  async function handle(message: ToWorker): Promise<void> {
    if (message.weir === 'start') {
      const { nodeId, workerId, files } = message;
      starting = startWorker(readDataPlaneSettings(environment), { nodeId, workerId }, files, log, scrape);
    }
    const running = await starting;
    if (!running) return;
    switch (message.weir) {
      case 'start':
        return send({ weir: 'listening' });
      case 'files':
        return running.useFiles(message.files);
      case 'take-snapshot':
        return send({
          weir: 'snapshot',
          snapshot: (await running.worker.registry?.getMetricsAsJSON()) ?? [],
        });
      case 'scraped':
        return scrapes.shift()?.(message.text);
      case 'stop':
        await running.close();
        process.exit(0);
    }
  }

  process.on('message', (message: ToWorker) => {
    handle(message).catch((error: unknown) =>
      send({ weir: 'failed', reason: messageOf(error) }, () => process.exit(1)),
    );
  });
  send({ weir: 'hello' });
}

function send(message: ToSupervisor, sent: () => void = () => {}): void {
  process.send?.(message, undefined, {}, sent);
}
