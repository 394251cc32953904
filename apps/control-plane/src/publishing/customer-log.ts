import { Injectable } from '@nestjs/common';
import type { CustomerChanges, CustomerEntry } from '@weir/contracts';
import { randomInt } from 'node:crypto';
import { CustomerReader } from '../customers/customer-reader';
import { Database, withAdvisoryLock, type Transaction } from '../database/database';
import { RevisionClock } from './revision-clock';

/** A page is small enough to pause neither Redis nor a node for more than a few milliseconds. */
const PAGE_SIZE = 1000;
const CHANGES_PER_READ = 20;
/** How long changes are kept. A location that was cut off for longer gets a new snapshot instead. */
const RETENTION_MS = 3_600_000;

const LOG_LOCK = ['customers'];

export type AppendChanges = (entries: CustomerEntry[]) => Promise<void>;

function* pagesOf(entries: readonly CustomerEntry[]): Generator<string> {
  for (let start = 0; start < entries.length; start += PAGE_SIZE)
    yield JSON.stringify(entries.slice(start, start + PAGE_SIZE));
}

/** Caller records and blocks as locations need them: a log of recent changes, and a snapshot. */
@Injectable()
export class CustomerLog {
  constructor(
    private readonly database: Database,
    private readonly clock: RevisionClock,
    private readonly reader: CustomerReader,
  ) {}

  /** A transaction that appends its changes to the log. One runs at a time, so the log is in commit order. */
  write<Result>(work: (tx: Transaction, append: AppendChanges) => Promise<Result>): Promise<Result> {
    return this.database.lockedTransaction(LOG_LOCK, async (tx) => {
      return work(tx, (entries) => this.append(tx, entries));
    });
  }

  /**
   * Like `write`, for a transaction that may take minutes. Other tenants' changes must not wait that long, so its
   * entries are stored under provisional, negative revisions, and get their place in the log just before the commit.
   */
  writeInBulk<Result>(
    work: (tx: Transaction, append: AppendChanges) => Promise<Result>,
    timeoutMs: number,
  ): Promise<Result> {
    return this.database.transaction(async (tx) => {
      // Random, so that two such transactions don't wait for each other's keys.
      const firstProvisional = -randomInt(2 ** 32, 2 ** 47);
      let next = firstProvisional;
      const result = await work(tx, async (entries) => {
        for (const page of pagesOf(entries)) {
          await tx.customerChange.create({
            data: { previous: next, revision: next++, entries: page },
            select: { revision: true },
          });
        }
      });
      if (next === firstProvisional) return result;
      await withAdvisoryLock(tx, LOG_LOCK, async () => {
        const previous = await this.revision(tx);
        const offset = (await this.clock.after(tx, previous)) - firstProvisional;
        await tx.$executeRaw`
          UPDATE "CustomerChange" SET
            revision = revision + ${offset}::bigint,
            previous = CASE revision WHEN ${firstProvisional}::bigint THEN ${previous}::bigint ELSE revision + ${offset}::bigint - 1 END,
            "createdAt" = clock_timestamp()
          WHERE revision < 0`;
      });
      return result;
    }, timeoutMs);
  }

  /** 0 before the first change. */
  async revision(db: Transaction = this.database.client): Promise<number> {
    const { _max } = await this.database.withTimeout(
      db.customerChange.aggregate({ _max: { revision: true } }),
    );
    // Inside `writeInBulk`, the provisional rows are negative.
    return Math.max(0, Number(_max.revision ?? 0));
  }

  /** Where a new stream in Redis starts: a few changes back, so that nodes which missed only those need no snapshot. */
  async recentRevision(): Promise<number> {
    const rows = await this.database.withTimeout(
      this.database.client.customerChange.findMany({
        select: { previous: true },
        orderBy: { revision: 'desc' },
        take: CHANGES_PER_READ,
      }),
    );
    return Number(rows.at(-1)?.previous ?? 0);
  }

  /** The changes after a revision, in order. None if that revision was pruned, or lost by restoring a backup. */
  async *changesAfter(start: number): AsyncGenerator<CustomerChanges> {
    let reached = start;
    for (;;) {
      const rows = await this.database.withTimeout(
        this.database.client.customerChange.findMany({
          where: { revision: { gt: reached } },
          orderBy: { revision: 'asc' },
          take: CHANGES_PER_READ,
        }),
      );
      for (const row of rows) {
        if (Number(row.previous) !== reached) return;
        const revision = Number(row.revision);
        yield { previous: reached, revision, entries: JSON.parse(row.entries) as CustomerEntry[] };
        reached = revision;
      }
      if (rows.length < CHANGES_PER_READ) return;
    }
  }

  /** Every record and block. Replaying the changes from a revision read beforehand makes the set exact. */
  snapshot(): AsyncGenerator<CustomerEntry[]> {
    return this.reader.readAll(PAGE_SIZE);
  }

  async prune(): Promise<void> {
    await this.database.client.customerChange.deleteMany({
      where: {
        revision: { lt: await this.revision() },
        createdAt: { lt: new Date(Date.now() - RETENTION_MS) },
      },
    });
  }

  private async append(tx: Transaction, entries: CustomerEntry[]): Promise<void> {
    let previous = await this.revision(tx);
    for (const page of pagesOf(entries)) {
      const revision = await this.clock.after(tx, previous);
      const data = { previous, revision, entries: page };
      await tx.customerChange.create({ data, select: { revision: true } });
      previous = revision;
    }
  }
}
