import { reportStreams, type ReportInbox, type ReportKind } from '@weir/contracts';
import { connectRedis, whenReady, type RedisClient } from '@weir/redis';
import { BackgroundTask, type Logger } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';
import appendReport from './append-report.lua';

/** Counters share this Redis, so reports that no control plane collects must not fill it. */
const STREAM_BYTES: Record<ReportKind, number> = {
  usage: 32 * 2 ** 20,
  sample: 8 * 2 ** 20,
  refusals: 8 * 2 ** 20,
};
const STREAM_TTL_MS: Record<ReportKind, number> = {
  usage: 7 * 86_400_000,
  sample: 3_600_000,
  refusals: 86_400_000,
};
const SHUTDOWN_TIMEOUT_MS = 2000;

/** Carries reports to Redis, one after another. A report leaves its outbox only once Redis has confirmed it. */
export class ReportSender {
  private readonly redis: RedisClient;
  private readonly tasks: BackgroundTask[];

  constructor(
    outboxes: Record<ReportKind, ReportInbox>,
    url: string,
    log: Logger,
    private readonly streamBytes: Record<ReportKind, number> = STREAM_BYTES,
  ) {
    this.redis = connectRedis(url, { name: 'reports', log });
    this.tasks = (Object.keys(outboxes) as ReportKind[]).map(
      (kind) =>
        new BackgroundTask(`The ${kind} reports are delayed`, log, () => this.empty(outboxes[kind], kind)),
    );
    this.redis.on('ready', () => void this.deliver());
  }

  async deliver(): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.run()));
  }

  /** Delivers what is left, unless Redis takes too long. */
  async close(): Promise<void> {
    const lastDelivery = whenReady(this.redis, SHUTDOWN_TIMEOUT_MS / 4).then(() => this.deliver());
    await Promise.race([lastDelivery, sleep(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]);
    for (const task of this.tasks) void task.stop();
    this.redis.disconnect();
  }

  private async empty(outbox: ReportInbox, kind: ReportKind): Promise<void> {
    // The connection reports its own loss.
    while (this.redis.status === 'ready') {
      const [report] = await outbox.read(1);
      if (!report) return;
      const bounds = [this.streamBytes[kind], STREAM_TTL_MS[kind]];
      await this.redis.eval(appendReport, 1, reportStreams[kind], report.text, ...bounds);
      await outbox.remove([report.id]);
    }
  }
}
