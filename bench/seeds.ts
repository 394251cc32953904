import { MAX_CALLERS_PER_CALL } from '@weir/contracts';
import type { Seed } from './contenders/weir';
import { FIRST_CALLER, keyOf, SERVICE } from './workloads';

export const SERVICES = 1000;
export const RECORDS = 100_000;
export const BLOCKED_RANGES = 10_000;
export const BLOCKED_ADDRESS = '10.0.1.1';

export const serviceName = (index: number): string => (index === 0 ? SERVICE : `${SERVICE}-${index}`);

/** Copies the published service. Each copy has so many versions, of which the last is live. */
export function manyServices(versionsEach: number): Seed {
  return async (database) => {
    await database.query(
      `INSERT INTO "Service" (tenant, name, "latestVersion")
       SELECT 'default', $1::text || '-' || copy, $2 FROM generate_series(1, $3::int - 1) copy`,
      [SERVICE, versionsEach, SERVICES],
    );
    await database.query(
      `INSERT INTO "Version" ("serviceId", number, state, config, "baseVersion", message, source, hosts,
         "pathPrefix", "ruleCount", "authorId", "publisherId", "publishedAt")
       SELECT s.id, n, (CASE n WHEN s."latestVersion" THEN 'live' ELSE 'superseded' END)::"VersionState",
         replace(replace(v.config, $1, s.name), '"3/1s"', format('"%s/1s"', n)), nullif(n - 1, 0), v.message,
         v.source, ARRAY[replace(v.hosts[1], $1, s.name)], v."pathPrefix", v."ruleCount", v."authorId",
         v."publisherId", now()
       FROM "Version" v, "Service" s, generate_series(1, s."latestVersion") n WHERE s.name <> $1 ORDER BY n`,
      [SERVICE],
    );
    await database.query(
      `INSERT INTO "PublishedService" (tenant, service, revision, version, document)
       SELECT s.tenant, s.name, p.revision + s.id, s."latestVersion", replace(p.document, $1, s.name)
       FROM "PublishedService" p, "Service" s WHERE s.name <> $1`,
      [SERVICE],
    );
    await database.query('ANALYZE');
  };
}

/** Puts every caller on the plan `pro`, and blocks ranges of five lengths. */
export const manyCustomers: Seed = async (database, { api }) => {
  for (let first = 0; first < RECORDS; first += MAX_CALLERS_PER_CALL) {
    const items = Array.from({ length: MAX_CALLERS_PER_CALL }, (_, index) => ({
      caller: `apiKey:${keyOf(FIRST_CALLER + first + index)}`,
      plan: 'pro',
    }));
    await api.must('PUT', '/tenants/default/callers', { items });
  }
  await database.query(
    `INSERT INTO "Block" (tenant, caller, reason, until, "createdBy", "createdAt")
     SELECT 'default', format('ip:10.%s.%s.0/%s', n / 256, n % 256, 24 + n % 5), 'benchmark',
       now() + interval '1 day', 'admin', now()
     FROM generate_series(1, $1::int) n`,
    [BLOCKED_RANGES],
  );
};
