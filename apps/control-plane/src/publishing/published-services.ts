import { Injectable } from '@nestjs/common';
import { serviceIdOf, type ServiceEntry } from '@weir/contracts';
import { Database, withAdvisoryLock, type Transaction } from '../database/database';
import { RevisionClock } from './revision-clock';

export type PublishedVersion = Omit<ServiceEntry, 'document'>;

/** A document may take 2 MB, and Redis serves nobody else while it takes a batch. */
const BATCH_SIZE = 20;

/** The outbox: for each service, the version that nodes should run, and for each tenant, its hosts. */
@Injectable()
export class PublishedServices {
  constructor(
    private readonly database: Database,
    private readonly clock: RevisionClock,
  ) {}

  async write(
    tx: Transaction,
    { tenant, service, version, document }: Omit<ServiceEntry, 'revision'>,
  ): Promise<void> {
    await withAdvisoryLock(tx, ['published', tenant, service], async () => {
      const where = { tenant_service: { tenant, service } };
      const select = { revision: true };
      const previous = await tx.publishedService.findUnique({ where, select });
      const revision = await this.clock.after(tx, Number(previous?.revision ?? 0));
      const update = { revision, version, document: JSON.stringify(document) };
      await tx.publishedService.upsert({ where, select, update, create: { tenant, service, ...update } });
    });
  }

  /** By `tenant/service`, with the retired and each tenant's `HOSTS_ENTRY` among them. */
  async versions(): Promise<Map<string, PublishedVersion>> {
    const rows = await this.database.withTimeout(
      this.database.client.publishedService.findMany({ omit: { document: true } }),
    );
    return new Map(rows.map((row) => [serviceIdOf(row), { ...row, revision: Number(row.revision) }]));
  }

  /** The entries that are later than what a location holds, in batches. */
  async *laterThan(held: ReadonlyMap<string, number>): AsyncGenerator<ServiceEntry[]> {
    const later = [...(await this.versions())]
      .filter(([id, { revision }]) => !(revision <= (held.get(id) ?? 0)))
      .map(([, { tenant, service }]) => ({ tenant, service }));
    for (let start = 0; start < later.length; start += BATCH_SIZE) {
      const rows = await this.database.withTimeout(
        this.database.client.publishedService.findMany({
          where: { OR: later.slice(start, start + BATCH_SIZE) },
        }),
      );
      yield rows.map((row) => ({
        ...row,
        revision: Number(row.revision),
        document: JSON.parse(row.document) as unknown,
      }));
    }
  }
}
