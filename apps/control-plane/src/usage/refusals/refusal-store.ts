import { parseRefusalId, type RefusalReport } from '@weir/contracts';
import { callerParts } from '@weir/policy';
import type { Transaction } from '../../database/database';

export const MAX_REFUSALS_PER_TENANT = 20_000;

export async function storeRefusals(
  tx: Transaction,
  location: string,
  reports: RefusalReport[],
): Promise<void> {
  const rows = reports
    .flatMap(({ refusals }) => refusals)
    .map(({ id, atMs, service, limits, ...refusal }) => {
      const [tenant = '', name = ''] = service.split('/');
      const counted = limits.flatMap(({ caller }) => [caller, ...callerParts(caller)]);
      return {
        ...refusal,
        tenant,
        service: name,
        at: new Date(atMs),
        refusalId: id,
        sender: parseRefusalId(id)!.sender,
        address: refusal.identities.find((identity) => identity.startsWith('ip:')),
        limits: JSON.stringify(limits),
        names: [...new Set([...refusal.identities, ...counted])],
      };
    });
  await tx.$executeRaw`
    INSERT INTO "Refusal" (location, tenant, at, "refusalId", sender, address, service, version, outcome, limits,
      identities, names, plan, method, path, "requestId", "traceId", count)
    SELECT ${location}::text, * FROM json_to_recordset(${JSON.stringify(rows)}::text::json) AS given(
      tenant text, at timestamptz, "refusalId" text, sender text, address text, service text, version int,
      outcome text, limits text, identities text[], names text[], plan text, method text, path text,
      "requestId" text, "traceId" text, count int)`;
}

/**
 * Trims each tenant that has too many, by taking the oldest records of the senders and addresses that have most.
 * Within an address its senders take turns, since it may be a gateway that many share.
 */
export async function thinRefusals(tx: Transaction): Promise<void> {
  await tx.$executeRaw`
    WITH by_sender AS (
      SELECT id, tenant, at, coalesce(address, sender) AS origin,
        row_number() OVER (PARTITION BY tenant, sender ORDER BY at DESC) AS sender_rank
      FROM "Refusal"
      WHERE tenant IN (SELECT tenant FROM "Refusal" GROUP BY tenant HAVING count(*) > ${MAX_REFUSALS_PER_TENANT}::int)
    ), by_origin AS (
      SELECT id, tenant, at,
        greatest(sender_rank, row_number() OVER (PARTITION BY tenant, origin ORDER BY sender_rank, at DESC)) AS rank
      FROM by_sender
    ), placed AS (
      SELECT id, row_number() OVER (PARTITION BY tenant ORDER BY rank, at DESC) AS place FROM by_origin
    )
    DELETE FROM "Refusal" WHERE id = ANY (ARRAY(SELECT id FROM placed WHERE place > ${MAX_REFUSALS_PER_TENANT}::int))`;
}
