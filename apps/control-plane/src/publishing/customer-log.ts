import { Injectable } from '@nestjs/common';
import type { CustomerChanges, CustomerEntry } from '@weir/contracts';
import { Database, takeTurn, type Transaction } from '../database/database';
import { RevisionClock } from './revision-clock';

/** A page is small enough to pause neither Redis nor a node for more than a few milliseconds. */
const PAGE = 1000;
const LINKS_PER_READ = 20;
/** A location that was cut off for longer gets the whole set again. */
const KEPT_MS = 3_600_000;

interface Subject {
  tenant: string;
  caller: string;
}
type RecordRow = Subject & { plan: string | null; account: string | null; until: Date | null };
type BlockRow = Subject & { until: Date };

export const recordEntry = ({ tenant, caller, plan, account, until }: RecordRow): CustomerEntry => ({
  kind: 'record',
  tenant,
  caller,
  plan: plan ?? undefined,
  account: account ?? undefined,
  untilMs: until?.getTime(),
});

export const blockEntry = ({ tenant, caller, until }: BlockRow): CustomerEntry => ({
  kind: 'block',
  tenant,
  caller,
  untilMs: until.getTime(),
});

/** Caller records and blocks as locations need them: the recent changes in order, and the whole set. */
@Injectable()
export class CustomerLog {
  constructor(
    private readonly database: Database,
    private readonly clock: RevisionClock,
  ) {}

  /** A transaction whose changes join the chain. They take turns, so the chain's order is that of their commits. */
  write<Result>(
    work: (tx: Transaction, log: (entries: CustomerEntry[]) => Promise<void>) => Promise<Result>,
  ): Promise<Result> {
    return this.database.transaction(async (tx) => {
      await takeTurn(tx, 'customers');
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

  /**
   * At least one page. It holds no transaction, so it may catch changes made meanwhile: replaying the chain
   * from a revision read beforehand makes it exact.
   */
  async *wholeSet(): AsyncGenerator<CustomerEntry[]> {
    const { client } = this.database;
    yield* this.pages(
      blockEntry,
      ({ tenant, caller }) => client.$queryRaw<BlockRow[]>`
        SELECT tenant, caller, until FROM "Block"
        WHERE (tenant, caller) > (${tenant}, ${caller}) ORDER BY tenant, caller LIMIT ${PAGE}`,
    );
    yield* this.pages(
      recordEntry,
      ({ tenant, caller }) => client.$queryRaw<RecordRow[]>`
        SELECT tenant, caller, plan, account, until FROM "CallerRecord"
        WHERE (tenant, caller) > (${tenant}, ${caller}) ORDER BY tenant, caller LIMIT ${PAGE}`,
    );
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

  private async *pages<Row extends Subject>(
    toEntry: (row: Row) => CustomerEntry,
    readAfter: (last: Subject) => Promise<Row[]>,
  ): AsyncGenerator<CustomerEntry[]> {
    for (let last: Subject | undefined = { tenant: '', caller: '' }; last;) {
      const rows: Row[] = await this.database.withTimeout(readAfter(last));
      yield rows.map(toEntry);
      last = rows[PAGE - 1];
    }
  }
}
