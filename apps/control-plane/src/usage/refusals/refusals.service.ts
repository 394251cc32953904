import { Injectable } from '@nestjs/common';
import { parseRefusalId, type Count, type Page, type PageQuery, type Refusal } from '@weir/contracts';
import { z } from 'zod';
import { Database } from '../../database/database';
import type { Prisma, Refusal as RefusalRow } from '../../database/generated/client';
import { escapeLike } from '../../database/like';
import { readCursor, toPage } from '../../http/paging';
import { notFound } from '../../http/problem';
import { DAY_MS } from '../periods';

const positionSchema = z.tuple([z.int().min(0).max(Date.UTC(9999, 0)), z.int()]);

const lastDayOf = (tenant: string): { tenant: string; at: { gt: Date } } => ({
  tenant,
  at: { gt: new Date(Date.now() - DAY_MS) },
});

/** A shared quota has no requests of its own: its refusals are those that its rules made in other services. */
const inOrBy = (service: string): Prisma.RefusalWhereInput => ({
  OR: [{ service }, { limits: { contains: escapeLike(`"owner":${JSON.stringify(service)}`) } }],
});

function viewOf(row: RefusalRow): Refusal {
  const {
    refusalId,
    at,
    service,
    version,
    location,
    identities,
    plan,
    method,
    path,
    requestId,
    traceId,
    count,
  } = row;
  return {
    id: refusalId,
    at: at.toISOString(),
    service,
    version,
    location,
    outcome: row.outcome as Refusal['outcome'],
    limits: JSON.parse(row.limits) as Refusal['limits'],
    identities,
    plan,
    method,
    path,
    requestId,
    traceId,
    count,
  };
}

/** Reads the last day's refusals. Callers are given by their stored names. */
@Injectable()
export class RefusalsService {
  constructor(private readonly database: Database) {}

  async list(
    tenant: string,
    { cursor, limit, service, caller }: PageQuery & { service?: string; caller?: string },
  ): Promise<Page<Refusal>> {
    const [atMs, id] = readCursor(cursor, positionSchema) ?? [];
    const at = atMs === undefined ? undefined : new Date(atMs);
    const rows = await this.database.client.refusal.findMany({
      where: {
        ...lastDayOf(tenant),
        AND: service === undefined ? undefined : inOrBy(service),
        names: caller === undefined ? undefined : { has: caller },
        OR: at && [{ at: { lt: at } }, { at, id: { lt: id } }],
      },
      orderBy: [{ at: 'desc' }, { id: 'desc' }],
      take: limit + 1,
    });
    return toPage(rows, limit, (row) => [row.at.getTime(), Number(row.id)], viewOf);
  }

  async read(tenant: string, id: string): Promise<Refusal> {
    const refusal = await this.nearest(tenant, id);
    if (!refusal) throw notFound('refusal with this id among those of the last day');
    return refusal;
  }

  /** The refusal with this id or, where that was not kept, the one of the same sender that is nearest in time. */
  async nearest(tenant: string, id: string): Promise<Refusal | undefined> {
    const { sender, atMs } = parseRefusalId(id) ?? {};
    if (atMs === undefined) return undefined;
    const [row] = await this.database.client.$queryRaw<RefusalRow[]>`
      SELECT * FROM "Refusal" WHERE tenant = ${tenant} AND at > ${lastDayOf(tenant).at.gt} AND sender = ${sender}
      ORDER BY "refusalId" = ${id} DESC, abs(extract(epoch FROM at) * 1000 - ${atMs}::float8) LIMIT 1`;
    return row && viewOf(row);
  }

  /** The latest refusal of each sender whose request had this request or trace id. */
  async withRequestId(tenant: string, id: string, max: number): Promise<Refusal[]> {
    const rows = await this.database.client.refusal.findMany({
      where: { ...lastDayOf(tenant), OR: [{ requestId: id }, { traceId: id.toLowerCase() }] },
      orderBy: { at: 'desc' },
      distinct: ['sender'],
      take: max,
    });
    return rows.map(viewOf);
  }

  /** The counts that have refused a caller's requests, the latest first. */
  async countsThatRefused(tenant: string, caller: string, max: number): Promise<Count[]> {
    const rows = await this.database.client.$queryRaw<{ limits: string }[]>`
      SELECT limits FROM "Refusal" WHERE tenant = ${tenant} AND at > ${lastDayOf(tenant).at.gt} AND ${caller} = ANY (names)
      GROUP BY limits ORDER BY max(at) DESC LIMIT ${max}`;
    return rows.flatMap(({ limits }) => JSON.parse(limits) as Count[]);
  }

  /** The identities of a caller's latest requests that a block turned away. */
  async blockedIdentities(tenant: string, caller: string): Promise<string[]> {
    const rows = await this.database.client.refusal.findMany({
      where: { ...lastDayOf(tenant), outcome: 'blocked', names: { has: caller } },
      orderBy: { at: 'desc' },
      select: { identities: true },
      take: 20,
    });
    return [...new Set(rows.flatMap(({ identities }) => identities))];
  }

  /** The names that fit one of these LIKE patterns. */
  async namesLike(tenant: string, patterns: string[], max: number): Promise<string[]> {
    const rows = await this.database.client.$queryRaw<{ name: string }[]>`
      SELECT DISTINCT name FROM "Refusal", unnest(names) AS name
      WHERE tenant = ${tenant} AND name LIKE ANY (${patterns}::text[]) LIMIT ${max}`;
    return rows.map(({ name }) => name);
  }
}
