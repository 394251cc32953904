import { Injectable } from '@nestjs/common';
import {
  serviceIdOf,
  type RouteInput,
  type Traffic,
  type Usage,
  type UsageCounts,
  type usageRoutes,
} from '@weir/contracts';
import { KnownSegments } from '@weir/policy';
import { Database } from '../database/database';
import { Prisma } from '../database/generated/client';
import { invalidField } from '../http/problem';
import type { ServiceKey } from '../versions/keys';
import { VersionReader } from '../versions/version-reader';

import { CALLER_PERIOD_MS, DAY_MS, MINUTE_MS, startOf } from './periods';
import { Retention } from './retention';

type UsageQuery = RouteInput<typeof usageRoutes.getUsage>['query'];
type Totals = Usage['totals'];

const STEP_MINUTES = [1, 5, 15, 60, 360, 1440];
const MAX_POINTS = 400;
const TOP_CALLERS = 50;
const ZERO_COUNTS: UsageCounts = { allowed: 0, refused: 0, shadowRefused: 0 };

const sums = Prisma.sql`sum(allowed)::float8 AS allowed, sum(refused)::float8 AS refused,
  sum("shadowRefused")::float8 AS "shadowRefused"`;

function equalIfGiven(column: 'rule' | 'location', value: string | undefined): Prisma.Sql {
  return value === undefined ? Prisma.empty : Prisma.sql`AND ${Prisma.raw(column)} = ${value}`;
}

/**
 * The rows that count each of a service's requests once. Release 0.1 reports only the rules of a shared quota, of
 * which the busiest comes closest.
 */
function wholeService(within: Prisma.Sql): Prisma.Sql {
  const columns = ['allowed', 'refused', '"shadowRefused"', 'blocked', 'unavailable'].map((column) =>
    Prisma.raw(`coalesce(sum(${column}) FILTER (WHERE rule = ''), max(${column})) AS ${column}`),
  );
  return Prisma.sql`FROM (
    SELECT service, minute, location, ${Prisma.join(columns)} ${within} GROUP BY service, minute, location
  ) AS whole WHERE true`;
}

@Injectable()
export class UsageService {
  constructor(
    private readonly database: Database,
    private readonly retention: Retention,
    private readonly versions: VersionReader,
  ) {}

  async read(key: ServiceKey, query: UsageQuery): Promise<Usage> {
    const { client } = this.database;
    await this.versions.requireService(key);
    const service = serviceIdOf(key);
    const { from, to, stepMinutes } = this.spanOf(query);
    const stepMs = stepMinutes * MINUTE_MS;
    const within = Prisma.sql`FROM "UsageMinute" WHERE service = ${service} AND minute >= ${from} AND minute < ${to}`;
    const inLocation = equalIfGiven('location', query.location);

    const byRule = await client.$queryRaw<Usage['rules']>`
      SELECT rule AS name, ${sums} ${within} ${inLocation} GROUP BY rule ORDER BY sum(allowed + refused) DESC, rule`;
    const rules = byRule.filter(({ name }) => name !== '');
    const counted =
      query.rule === undefined ? wholeService(within) : Prisma.sql`${within} AND rule = ${query.rule}`;
    const callersFrom = startOf(CALLER_PERIOD_MS, from.getTime());
    const [points, locations, callers] = await Promise.all([
      client.$queryRaw<(Totals & { step: number })[]>`
        SELECT floor(extract(epoch FROM minute) * 1000 / ${stepMs}::int)::float8 AS step, ${sums},
          sum(blocked)::float8 AS blocked, sum(unavailable)::float8 AS unavailable
        ${counted} ${inLocation} GROUP BY 1`,
      client.$queryRaw<Usage['locations']>`
        SELECT location AS name, ${sums} ${counted} GROUP BY location ORDER BY location`,
      this.topCallers(key, callersFrom, to, query),
    ]);

    const total = (field: keyof Totals): number => points.reduce((sum, point) => sum + point[field], 0);
    const byStep = new Map(points.map((point) => [point.step, point]));
    const series: Usage['series'] = [];
    for (let step = Math.floor(from.getTime() / stepMs); step * stepMs < to.getTime(); step++) {
      const { allowed, refused, shadowRefused } = byStep.get(step) ?? ZERO_COUNTS;
      series.push({ at: new Date(step * stepMs).toISOString(), allowed, refused, shadowRefused });
    }
    return {
      from: from.toISOString(),
      to: to.toISOString(),
      stepMinutes,
      keptDays: this.retention.keptDays,
      totals: {
        allowed: total('allowed'),
        refused: total('refused'),
        shadowRefused: total('shadowRefused'),
        blocked: total('blocked'),
        unavailable: total('unavailable'),
      },
      series,
      rules,
      locations,
      callersFrom: callersFrom.toISOString(),
      callers,
    };
  }

  async readTraffic(tenant: string, minutes: number): Promise<Traffic> {
    const from = startOf(MINUTE_MS, Date.now() - (minutes - 1) * MINUTE_MS);
    const within = Prisma.sql`FROM "UsageMinute" WHERE starts_with(service, ${`${tenant}/`}) AND minute >= ${from}`;
    const items = await this.database.client.$queryRaw<Traffic['items']>`
      SELECT split_part(service, '/', 2) AS service, ${sums},
        sum(blocked)::float8 AS blocked, sum(unavailable)::float8 AS unavailable
      ${wholeService(within)} GROUP BY 1 ORDER BY 1`;
    return { from: from.toISOString(), minutes, items };
  }

  /** The range asked for, in whole minutes, cut to the time for which usage is kept. */
  private spanOf(query: UsageQuery): { from: Date; to: Date; stepMinutes: number } {
    const toMs = Math.ceil((query.to ?? Date.now() + 1) / MINUTE_MS) * MINUTE_MS;
    const askedMs = query.from ?? toMs - query.minutes * MINUTE_MS;
    if (askedMs >= toMs) throw invalidField('from', 'must lie before `to`, which is now by default');
    const from = startOf(MINUTE_MS, Math.max(askedMs, toMs - this.retention.keptDays * DAY_MS, 0));
    const minutes = (toMs - from.getTime()) / MINUTE_MS;
    const stepMinutes = STEP_MINUTES.find((step) => minutes / step <= MAX_POINTS) ?? 1440;
    return { from, to: new Date(toMs), stepMinutes };
  }

  private async topCallers(
    key: ServiceKey,
    from: Date,
    to: Date,
    query: UsageQuery,
  ): Promise<Usage['callers']> {
    const byRefusals =
      query.callersBy === 'refused' ? Prisma.sql`sum(refused + "shadowRefused") DESC,` : Prisma.empty;
    const rows = await this.database.client.$queryRaw<Usage['callers']>`
      SELECT caller, rule, ${sums} FROM "UsageCaller"
      WHERE service = ${serviceIdOf(key)} AND period >= ${from} AND period < ${to}
        ${equalIfGiven('rule', query.rule)} ${equalIfGiven('location', query.location)}
      GROUP BY caller, rule ORDER BY ${byRefusals} sum(allowed + refused) DESC, caller, rule LIMIT ${TOP_CALLERS}`;
    if (!rows.some(({ caller }) => /param:|attribute:/.test(caller))) return rows;
    const live = await this.versions.readLive(key);
    const known = new KnownSegments(live ? [live.policy] : []);
    return rows.map((row) => ({ ...row, caller: known.displayName(row.caller) }));
  }
}
