import { fleetKeys, WORKER_LIFETIME_MS } from '@weir/contracts';
import type { RedisClient } from '@weir/redis';
import { BackgroundTask } from '@weir/runtime';
import type { Member } from '../member';
import countWorkers from './count-workers.lua';
import { LastGoodFiles } from './last-good-files';

export interface WorkerCountOptions extends Member {
  dataDirectory: string;
  /** One worker of a node is enough. More do no harm. */
  savesToDisk: boolean;
  /** The workers of this node: all that a node knows of if it has never reached Redis. */
  localWorkers?: number;
}

/** A Redis that has just come back knows few of its workers, so the count is the highest of the last few. */
const COUNTS_KEPT = 3;

/**
 * Counts the workers that share a Redis, which sets each one's share of a limit during an outage.
 * The count is kept on disk, for a worker that starts while Redis is away.
 */
export class WorkerCount {
  private counts: number[];
  private saved = 1;
  private readonly id: string;
  private readonly loading: BackgroundTask;
  private readonly saving: BackgroundTask;

  constructor(
    private readonly options: WorkerCountOptions,
    private readonly redis: RedisClient,
  ) {
    const { location, log, localWorkers = 1 } = options;
    const files = new LastGoodFiles(options.dataDirectory);
    this.id = `${options.nodeId}/${options.workerId}`;
    this.counts = [localWorkers];
    this.loading = new BackgroundTask("The count of workers on disk can't be read", log, async () => {
      this.saved = (await files.readWorkerCount(location)) ?? 1;
      this.counts.push(this.saved);
    });
    this.saving = new BackgroundTask("The count of workers can't be saved to disk", log, async () => {
      const { workers } = this;
      if (workers !== this.saved) await files.saveWorkerCount(location, workers);
      this.saved = workers;
    });
  }

  get workers(): number {
    return Math.max(...this.counts);
  }

  get diskFailures(): number {
    return this.loading.failures + this.saving.failures;
  }

  async load(): Promise<void> {
    await this.loading.run();
    this.options.limiter.setWorkerCount(this.workers);
  }

  /** Marks this worker as alive and counts them all. Without Redis, the last count stays. */
  async refresh(): Promise<void> {
    const count = await this.redis
      .eval(countWorkers, 1, fleetKeys.workers, this.id, WORKER_LIFETIME_MS)
      .catch(() => undefined);
    if (typeof count !== 'number') return;
    this.counts = [...this.counts, count].slice(-COUNTS_KEPT);
    this.options.limiter.setWorkerCount(this.workers);
    if (this.options.savesToDisk) void this.saving.run();
  }

  async leave(): Promise<void> {
    await this.redis.zrem(fleetKeys.workers, this.id);
  }

  /** Resolves once a save in progress has ended. */
  stop(): Promise<void> {
    return this.saving.stop();
  }
}
