import { Injectable } from '@nestjs/common';
import type { CustomerChanges, CustomerEntry } from '@weir/contracts';
import { CustomerReader } from '../customers/customer-reader';
import { Database, type Transaction } from '../database/database';
import { RevisionClock } from './revision-clock';

/** A page is small enough to pause neither Redis nor a node for more than a few milliseconds. */
const PAGE = 1000;
const LINKS_PER_READ = 20;
/** A location that was cut off for longer gets the whole set again. */
const KEPT_MS = 3_600_000;

/** Caller records and blocks as locations need them: the recent changes in order, and the whole set. */
@Injectable()
export class CustomerLog {
  constructor(
    private readonly database: Database,
    private readonly clock: RevisionClock,
    private readonly reader: CustomerReader,
  ) {}

  /** A transaction whose changes join the chain. They take turns, so the chain's order is that of their commits. */
  write<Result>(
    work: (tx: Transaction, log: (entries: CustomerEntry[]) => Promise<void>) => Promise<Result>,
  ): Promise<Result> {
    return this.database.lockedTransaction(['customers'], async (tx) => {
      return work(tx, (entries) => this.append(tx, entries));
    });
  }

  /** 0 before the first change. */
  async revision(db: Transaction = this.database.client): Promise<number> {
    const { _max } = await this.database.withTimeout(
      db.customerChange.aggregate({ _max: { revision: true } }),
    );
    return Number(_max.revision ?? 0);
  }

  /** Where a new stream starts: a few links back, so that nodes which missed only those needn't read the whole set. */
  async recentRevision(): Promise<number> {
    const links = await this.database.withTimeout(
      this.database.client.customerChange.findMany({
        select: { previous: true },
        orderBy: { revision: 'desc' },
        take: LINKS_PER_READ,
      }),
    );
    return Number(links.at(-1)?.previous ?? 0);
  }

  /** Follows the chain. It gives nothing from a revision that was pruned, or lost when a backup was restored. */
  async *changesAfter(start: number): AsyncGenerator<CustomerChanges> {
    let reached = start;
    for (;;) {
      const links = await this.database.withTimeout(
        this.database.client.customerChange.findMany({
          where: { revision: { gt: reached } },
          orderBy: { revision: 'asc' },
          take: LINKS_PER_READ,
        }),
      );
      for (const link of links) {
        if (Number(link.previous) !== reached) return;
        const revision = Number(link.revision);
        yield { previous: reached, revision, entries: JSON.parse(link.entries) as CustomerEntry[] };
        reached = revision;
      }
      if (links.length < LINKS_PER_READ) return;
    }
  }

  /** Every record and block. Replaying the changes from a revision read beforehand makes the set exact. */
  snapshot(): AsyncGenerator<CustomerEntry[]> {
    return this.reader.readAll(PAGE);
  }

  async prune(): Promise<void> {
    await this.database.client.customerChange.deleteMany({
      where: { revision: { lt: await this.revision() }, createdAt: { lt: new Date(Date.now() - KEPT_MS) } },
    });
  }

  private async append(tx: Transaction, entries: CustomerEntry[]): Promise<void> {
    let previous = await this.revision(tx);
    for (let start = 0; start < entries.length; start += PAGE) {
      const revision = await this.clock.after(tx, previous);
      const data = { previous, revision, entries: JSON.stringify(entries.slice(start, start + PAGE)) };
      await tx.customerChange.create({ data, select: { revision: true } });
      previous = revision;
    }
  }
}
