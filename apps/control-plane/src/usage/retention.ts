import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { BackgroundTask } from '@weir/runtime';
import { Database, type Transaction } from '../database/database';
import { ControlPlaneOptions } from '../options';
import { SETTINGS, type ControlPlaneSettings } from '../settings';
import { concealStoredCallers } from './conceal-stored-callers';
import { CALLER_PERIOD_MS, DAY_MS, SAMPLE_AGE_MS, startOf } from './periods';
import { thinRefusals } from './refusals/refusal-store';
import { thinSamples } from './sample-store';
import { USAGE_LOCK } from './store-reports';

const INTERVAL_MS = 30_000;
const MAX_CALLERS_PER_PERIOD = 200;
/** How long a process's last sequence number is kept: longer than its reports can wait in Redis. */
const SOURCE_AGE_MS = 30 * DAY_MS;

/** Keeps usage, refusals and the sample within their bounds of age and size. */
@Injectable()
export class Retention implements OnModuleInit, OnModuleDestroy {
  readonly keptDays: number;
  private readonly sweep: BackgroundTask;
  private writtenSinceMs = Date.now();
  private hasConcealedCallers = false;

  constructor(
    database: Database,
    { log }: ControlPlaneOptions,
    @Inject(SETTINGS) settings: ControlPlaneSettings,
  ) {
    this.keptDays = settings.WEIR_USAGE_DAYS;
    this.sweep = new BackgroundTask("Old usage can't be removed", log, async () => {
      const nowMs = Date.now();
      const since = startOf(CALLER_PERIOD_MS, this.writtenSinceMs);
      this.writtenSinceMs = nowMs;
      await database.lockedTransaction(USAGE_LOCK, async (tx) => {
        await this.removeOld(tx, nowMs);
        await keepTopCallers(tx, since);
        await thinSamples(tx);
        await thinRefusals(tx);
      });
      if (!this.hasConcealedCallers) await concealStoredCallers(database);
      this.hasConcealedCallers = true;
    });
  }

  /** A late report may add callers to a period that was trimmed already, so the next sweep goes back that far. */
  noteWritten(atMs: number): void {
    this.writtenSinceMs = Math.min(this.writtenSinceMs, atMs);
  }

  onModuleInit(): void {
    void this.sweep.run();
    this.sweep.repeat(INTERVAL_MS);
  }

  async onModuleDestroy(): Promise<void> {
    await this.sweep.stop();
  }

  private async removeOld(tx: Transaction, nowMs: number): Promise<void> {
    const olderThan = (ageMs: number): { lt: Date } => ({ lt: new Date(nowMs - ageMs) });
    await tx.usageMinute.deleteMany({ where: { minute: olderThan(this.keptDays * DAY_MS) } });
    await tx.usageCaller.deleteMany({ where: { period: olderThan(this.keptDays * DAY_MS) } });
    await tx.samplePart.deleteMany({ where: { at: olderThan(SAMPLE_AGE_MS) } });
    await tx.refusal.deleteMany({ where: { at: olderThan(DAY_MS) } });
    await tx.reportSource.deleteMany({ where: { seenAt: olderThan(SOURCE_AGE_MS) } });
  }
}

/** Trims each period to its busiest callers and its most refused ones. */
async function keepTopCallers(tx: Transaction, since: Date): Promise<void> {
  await tx.$executeRaw`
    DELETE FROM "UsageCaller" WHERE ctid = ANY (ARRAY(
      SELECT place FROM (
        SELECT ctid AS place,
          row_number() OVER (peers ORDER BY allowed + refused DESC) AS by_requests,
          row_number() OVER (peers ORDER BY refused + "shadowRefused" DESC, allowed DESC) AS by_refusals
        FROM "UsageCaller" WHERE period >= ${since}
        WINDOW peers AS (PARTITION BY service, period, rule, location)
      ) AS ranked
      WHERE least(by_requests, by_refusals) > ${MAX_CALLERS_PER_PERIOD}::int))`;
}
