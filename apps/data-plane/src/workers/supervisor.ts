import { UserError, type Environment, type Logger } from '@weir/runtime';
import cluster, { type Worker } from 'node:cluster';
import type { NodeFiles } from '../node-files';
import type { ToSupervisor, ToWorker } from './messages';
import { MetricsCollector } from './metrics-collector';

/** The delay before a restart, so that a worker that can't start isn't forked in a tight loop. */
const RETRY_MS = 1000;

export interface SupervisorOptions {
  count: number;
  nodeId: string;
  environment: Environment;
  files: NodeFiles;
  log: Logger;
}

/** Runs a node as several processes that share its ports, and replaces any that ends. */
export class Supervisor {
  private readonly workers = new Set<Worker>();
  private readonly listening = new Set<Worker>();
  private readonly metrics = new MetricsCollector<Worker>((worker) =>
    send(worker, { weir: 'take-snapshot' }),
  );
  private files: NodeFiles;
  private stopping = false;

  constructor(private readonly options: SupervisorOptions) {
    this.files = options.files;
  }

  async start(): Promise<this> {
    cluster.setupPrimary({ args: ['worker'] });
    try {
      await Promise.all(Array.from({ length: this.options.count }, (_, workerId) => this.fork(workerId)));
    } catch (error) {
      await this.close();
      throw error;
    }
    return this;
  }

  useFiles(changed: NodeFiles): void {
    this.files = { ...this.files, ...changed };
    for (const worker of this.workers) send(worker, { weir: 'files', files: changed });
  }

  async close(): Promise<void> {
    this.stopping = true;
    const exits = [...this.workers].map((worker) => new Promise((resolve) => worker.once('exit', resolve)));
    for (const worker of this.workers) {
      if (this.listening.has(worker)) send(worker, { weir: 'stop' });
      else worker.process.kill('SIGKILL');
    }
    await Promise.all(exits);
  }

  /** Resolves once the worker listens. */
  private fork(workerId: number): Promise<void> {
    const { environment, nodeId, log } = this.options;
    const worker = cluster.fork(environment);
    this.workers.add(worker);
    return new Promise((resolve, reject) => {
      worker.on('error', (error) => log.warn({ workerId, err: error }, "A worker can't be reached"));
      worker.on('message', (message: ToSupervisor) => {
        switch (message.weir) {
          case 'hello':
            return send(worker, { weir: 'start', nodeId, workerId: String(workerId), files: this.files });
          case 'listening':
            this.listening.add(worker);
            log.info({ workerId, workerPid: worker.process.pid }, 'A worker is listening');
            return resolve();
          case 'failed':
            return reject(new UserError(message.reason));
          case 'snapshot':
            // A worker's last message may be read after its exit.
            return this.workers.has(worker) ? this.metrics.received(worker, message.snapshot) : undefined;
          case 'scrape':
            return void this.metrics
              .scrape(this.listening)
              .then((text) => send(worker, { weir: 'scraped', text }));
        }
      });
      worker.once('exit', (code: number | null, signal: string | null) => {
        this.workers.delete(worker);
        this.metrics.ended(worker);
        // A SIGHUP to the whole group ends a worker that is too new to have a handler for it.
        if (signal === 'SIGHUP' && !this.stopping) return resolve(this.fork(workerId));
        if (!this.listening.delete(worker))
          return reject(new Error(`A worker ended while starting (${signal ?? code})`));
        if (!this.stopping) log.error({ workerId, code, signal }, 'A worker ended; replacing it');
        this.replace(workerId);
      });
    });
  }

  private replace(workerId: number): void {
    if (this.stopping) return;
    this.fork(workerId).catch((error: unknown) => {
      if (this.stopping) return;
      this.options.log.error({ workerId, err: error }, 'A worker could not start; trying again');
      setTimeout(() => this.replace(workerId), RETRY_MS).unref();
    });
  }
}

function send(worker: Worker, message: ToWorker): void {
  // Sending fails if the worker has just died. The exit handler reports that.
  worker.send(message, () => {});
}
