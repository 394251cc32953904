import type { ReportEnvelope, SampleReport, UsageReport } from '@weir/contracts';
import { concealAttribute, concealCaller, concealPath } from '@weir/policy';
import type { Transaction } from '../database/database';
import { CALLER_PERIOD_MS, MINUTE_MS, startOf } from './periods';

/** Held by every transaction that changes usage rows. */
export const USAGE_LOCK = ['usage'];

/** Returns the reports that no control plane has stored yet, and marks them as stored. Needs `USAGE_LOCK`. */
export async function claimNew<Report extends ReportEnvelope>(
  tx: Transaction,
  reports: Report[],
): Promise<Report[]> {
  const known = await tx.reportSource.findMany({
    where: { id: { in: reports.map(({ source }) => source) } },
  });
  const reached = new Map(known.map(({ id, sequence }) => [id, Number(sequence)]));
  const fresh = reports.filter(
    ({ source, sequence }) => sequence > (reached.get(source) ?? 0) && reached.set(source, sequence),
  );
  const sources = JSON.stringify([...reached].map(([id, sequence]) => ({ id, sequence })));
  await tx.$executeRaw`
    INSERT INTO "ReportSource"
    SELECT id, sequence, now() FROM json_to_recordset(${sources}::text::json) AS given(id uuid, sequence bigint)
    ON CONFLICT (id) DO UPDATE SET sequence = excluded.sequence, "seenAt" = excluded."seenAt"`;
  return fresh;
}

/** Nodes of release 0.1 report paths and `param:` callers in clear, so both are concealed here too. */
export async function storeUsage(tx: Transaction, location: string, reports: UsageReport[]): Promise<void> {
  const rowsOf = (list: 'counts' | 'callers', periodMs: number): string =>
    JSON.stringify(
      reports.flatMap((report) =>
        report[list].map((row) => ({
          ...row,
          caller: 'caller' in row ? concealCaller(row.caller) : undefined,
          at: startOf(periodMs, report.atMs),
        })),
      ),
    );
  await tx.$executeRaw`
    INSERT INTO "UsageMinute" AS held
      (service, minute, rule, location, allowed, refused, "shadowRefused", blocked, unavailable)
    SELECT service, at, rule, ${location}::text,
      sum(allowed), sum(refused), sum("shadowRefused"), sum(blocked), sum(unavailable)
    FROM json_to_recordset(${rowsOf('counts', MINUTE_MS)}::text::json) AS given(
      service text, at timestamptz, rule text,
      allowed bigint, refused bigint, "shadowRefused" bigint, blocked bigint, unavailable bigint)
    GROUP BY service, at, rule
    ON CONFLICT (service, minute, rule, location) DO UPDATE SET
      allowed = held.allowed + excluded.allowed,
      refused = held.refused + excluded.refused,
      "shadowRefused" = held."shadowRefused" + excluded."shadowRefused",
      blocked = held.blocked + excluded.blocked,
      unavailable = held.unavailable + excluded.unavailable`;
  await tx.$executeRaw`
    INSERT INTO "UsageCaller" AS held
      (service, period, rule, location, "callerHash", caller, allowed, refused, "shadowRefused")
    SELECT service, at, rule, ${location}::text, encode(sha256(convert_to(caller, 'UTF8')), 'base64'), caller,
      sum(allowed), sum(refused), sum("shadowRefused")
    FROM json_to_recordset(${rowsOf('callers', CALLER_PERIOD_MS)}::text::json) AS given(
      service text, at timestamptz, rule text, caller text, allowed bigint, refused bigint, "shadowRefused" bigint)
    GROUP BY service, at, rule, caller
    ON CONFLICT (service, period, rule, location, "callerHash") DO UPDATE SET
      allowed = held.allowed + excluded.allowed,
      refused = held.refused + excluded.refused,
      "shadowRefused" = held."shadowRefused" + excluded."shadowRefused"`;
}

export async function storeSample(tx: Transaction, location: string, reports: SampleReport[]): Promise<void> {
  const data = reports.flatMap(({ format, atMs, parts }) =>
    parts.map(({ requests, ...part }) => {
      const text = JSON.stringify(
        requests.map((request) => ({
          ...request,
          path: request.path && concealPath(request.path),
          attributes: request.attributes?.map(([name, value]) => [name, concealAttribute(name, value)]),
        })),
      );
      return {
        ...part,
        location,
        format,
        at: new Date(atMs),
        count: requests.length,
        bytes: text.length,
        requests: text,
      };
    }),
  );
  await tx.samplePart.createMany({ data });
}
