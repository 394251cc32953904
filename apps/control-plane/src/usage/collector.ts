import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import {
  refusalReportSchema,
  sampleReportSchema,
  usageReportSchema,
  type ReportEnvelope,
  type ReportInbox,
  type ReportKind,
} from '@weir/contracts';
import { BackgroundTask } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { Database, type Transaction } from '../database/database';
import { ControlPlaneOptions } from '../options';
import { Locations } from '../publishing/locations';
import { storeRefusals } from './refusals/refusal-store';
import { Retention } from './retention';
import { claimNew, storeSample, storeUsage, USAGE_LOCK } from './store-reports';
import { StreamInbox } from './stream-inbox';

const INTERVAL_MS = 1000;
const SHUTDOWN_TIMEOUT_MS = 5000;

interface ReportHandler<Report> {
  kind: ReportKind;
  schema: z.ZodType<Report>;
  /** Reports in one transaction. */
  batch: number;
  store(tx: Transaction, location: string, reports: Report[]): Promise<void>;
}

/** Moves the nodes' reports into the database. One leaves its inbox only after its commit, so none is lost. */
@Injectable()
export class Collector implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly tasks: BackgroundTask[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly options: ControlPlaneOptions,
    private readonly database: Database,
    private readonly locations: Locations,
    private readonly retention: Retention,
  ) {}

  onApplicationBootstrap(): void {
    const { localUsage } = this.options;
    if (localUsage) this.follow(localUsage.location, (kind) => localUsage.inboxes[kind]);
    for (const location of this.locations.inRedis) {
      this.follow(location.name, (kind) => new StreamInbox(location, kind, this.options.log));
    }
    this.timer = setInterval(() => this.tasks.forEach((task) => void task.run()), INTERVAL_MS).unref();
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    // What waits in Redis is safe there, but the local node's last report is only in memory.
    const ends = this.tasks.map((task) => (this.options.localUsage ? task.run() : task.stop()));
    this.isClosed = !this.options.localUsage;
    await Promise.race([Promise.all(ends), sleep(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]);
    this.isClosed = true;
  }

  private follow(location: string, inboxOf: (kind: ReportKind) => ReportInbox): void {
    const add = <Report extends ReportEnvelope>(handler: ReportHandler<Report>): void => {
      const inbox = inboxOf(handler.kind);
      const failureMessage = `The ${handler.kind} reports of ${location} can't be stored yet`;
      this.tasks.push(
        new BackgroundTask(failureMessage, this.options.log, () => this.drain(inbox, location, handler)),
      );
    };
    add({ kind: 'usage', schema: usageReportSchema, batch: 100, store: storeUsage });
    add({ kind: 'sample', schema: sampleReportSchema, batch: 20, store: storeSample });
    add({ kind: 'refusals', schema: refusalReportSchema, batch: 20, store: storeRefusals });
  }

  private async drain<Report extends ReportEnvelope>(
    inbox: ReportInbox,
    location: string,
    handler: ReportHandler<Report>,
  ): Promise<void> {
    while (!this.isClosed) {
      const entries = await inbox.read(handler.batch);
      if (entries.length === 0) return;
      const reports = entries.flatMap(({ text }) => parsed(text, handler.schema) ?? []);
      await this.database.lockedTransaction(USAGE_LOCK, async (tx) =>
        handler.store(tx, location, await claimNew(tx, reports)),
      );
      await inbox.remove(entries.map(({ id }) => id));
      for (const { atMs } of reports) this.retention.noteWritten(atMs);
      if (reports.length < entries.length) {
        this.options.log.warn(
          { location, dropped: entries.length - reports.length },
          `Dropped malformed ${handler.kind} reports`,
        );
      }
    }
  }
}

function parsed<Report>(text: string, schema: z.ZodType<Report>): Report | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
