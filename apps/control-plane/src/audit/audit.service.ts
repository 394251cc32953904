import { Injectable } from '@nestjs/common';
import type { AuditEntry, AuditFilter, Page, PageQuery } from '@weir/contracts';
import { z } from 'zod';
import { accountDetails, accountsMatching, describeAccount, type Actor } from '../auth/actor';
import { Authorizer } from '../auth/authorizer';
import { Database } from '../database/database';
import type { Prisma } from '../database/generated/client';
import { escapeLike } from '../database/like';
import { readCursor, toPage } from '../http/paging';
import { notFound } from '../http/problem';

const EXPORT_BATCH_SIZE = 500;

const parseState = (json: string | null): unknown => JSON.parse(json ?? 'null');

const listedFields = { omit: { whole: true }, include: { actor: accountDetails } } as const;

function toEntry({ actorId, ...row }: Prisma.AuditEntryGetPayload<typeof listedFields>): AuditEntry {
  return {
    ...row,
    id: Number(row.id),
    actor: describeAccount(row.actor),
    at: row.at.toISOString(),
    before: parseState(row.before),
    after: parseState(row.after),
  };
}

/** A rollback publishes a version, so a filter that finds publishes finds rollbacks too. */
function actionsMatching(prefix: string): Prisma.AuditEntryWhereInput {
  const named = { action: { startsWith: escapeLike(prefix) } };
  return 'version.publish'.startsWith(prefix) ? { OR: [named, { action: 'service.rollback' }] } : named;
}

function endOf(time: string): Date {
  return new Date(time.includes('T') ? time : `${time}T23:59:59.999Z`);
}

@Injectable()
export class AuditService {
  constructor(
    private readonly database: Database,
    private readonly authorizer: Authorizer,
  ) {}

  async list(actor: Actor, { cursor, limit, ...filter }: AuditFilter & PageQuery): Promise<Page<AuditEntry>> {
    const entries = await this.read(await this.where(actor, filter), readCursor(cursor, z.int()), limit + 1);
    return toPage(
      entries,
      limit,
      ({ id }) => id,
      (entry) => entry,
    );
  }

  /** One entry, with the lists in its states in full. */
  async get(actor: Actor, id: number): Promise<AuditEntry> {
    const row = await this.database.client.auditEntry.findFirst({
      where: { ...(await this.where(actor, {})), id },
      include: { actor: accountDetails },
    });
    if (!row) throw notFound('such audit entry');
    const { whole, ...listed } = row;
    return { ...toEntry(listed), ...(parseState(whole) as object | null) };
  }

  /** Streams every matching entry. Access is checked first, while an error can still be answered. */
  async readAll(actor: Actor, filter: AuditFilter): Promise<AsyncIterable<AuditEntry>> {
    return this.readInBatches(await this.where(actor, filter));
  }

  private async *readInBatches(where: Prisma.AuditEntryWhereInput): AsyncIterable<AuditEntry> {
    let batch: AuditEntry[] = [];
    do {
      batch = await this.read(where, batch.at(-1)?.id, EXPORT_BATCH_SIZE);
      yield* batch;
    } while (batch.length === EXPORT_BATCH_SIZE);
  }

  private async where(actor: Actor, filter: AuditFilter): Promise<Prisma.AuditEntryWhereInput> {
    const { tenant, service, action, since, until } = filter;
    return {
      tenant: await this.authorizer.tenantFilter(this.database.client, actor, 'read', tenant),
      service,
      ...(action && actionsMatching(action)),
      actor: filter.actor ? accountsMatching(filter.actor) : undefined,
      at: { gte: since && new Date(since), lte: until && endOf(until) },
    };
  }

  private async read(
    where: Prisma.AuditEntryWhereInput,
    below: number | undefined,
    take: number,
  ): Promise<AuditEntry[]> {
    const rows = await this.database.client.auditEntry.findMany({
      where: { ...where, id: { lt: below } },
      ...listedFields,
      orderBy: { id: 'desc' },
      take,
    });
    return rows.map(toEntry);
  }
}
