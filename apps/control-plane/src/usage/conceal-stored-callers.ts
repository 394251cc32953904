import { concealCaller } from '@weir/policy';
import type { Database } from '../database/database';
import { USAGE_LOCK } from './store-reports';

const PAGE_SIZE = 10_000;
/** Narrows the search to Envoy's paths, and to parameters long enough to be secrets that are not fingerprints yet. */
const CANDIDATE = 'param:[^=]+=(?!(sha256:|#)[0-9a-f]{64}).{8}|attribute:(PATH|:path)=/';

/** Release 0.1 stored `param:` callers in clear. Moves their counts to the names that they may be stored under. */
export async function concealStoredCallers(database: Database): Promise<void> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const page: { caller: string }[] = await database.client.$queryRaw`
      SELECT DISTINCT caller FROM "UsageCaller" WHERE caller LIKE ANY (ARRAY['%param:%', '%attribute:%'])
        AND caller ~ ${CANDIDATE} AND caller > ${after}
      ORDER BY caller LIMIT ${PAGE_SIZE}`;
    after = page[PAGE_SIZE - 1]?.caller;
    const renames = page
      .map(({ caller }) => ({ clear: caller, concealed: concealCaller(caller) }))
      .filter(({ clear, concealed }) => clear !== concealed);
    if (renames.length === 0) continue;
    await database.lockedTransaction(
      USAGE_LOCK,
      (tx) => tx.$executeRaw`
        WITH moved AS (
          DELETE FROM "UsageCaller"
          USING json_to_recordset(${JSON.stringify(renames)}::text::json) AS given(clear text, concealed text)
          WHERE caller = clear
          RETURNING service, period, rule, location, concealed, allowed, refused, "shadowRefused")
        INSERT INTO "UsageCaller" AS held
          (service, period, rule, location, "callerHash", caller, allowed, refused, "shadowRefused")
        SELECT service, period, rule, location, encode(sha256(convert_to(concealed, 'UTF8')), 'base64'), concealed,
          sum(allowed), sum(refused), sum("shadowRefused")
        FROM moved GROUP BY service, period, rule, location, concealed
        ON CONFLICT (service, period, rule, location, "callerHash") DO UPDATE SET
          allowed = held.allowed + excluded.allowed,
          refused = held.refused + excluded.refused,
          "shadowRefused" = held."shadowRefused" + excluded."shadowRefused"`,
    );
  }
}
