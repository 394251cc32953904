import { Injectable } from '@nestjs/common';
import { serviceIdOf, type Count } from '@weir/contracts';
import { callerParts, type ServicePolicy } from '@weir/policy';
import { Database } from '../../database/database';
import { DAY_MS } from '../periods';

/** Finds callers by name among the stored top callers. */
@Injectable()
export class TopCallerIndex {
  constructor(private readonly database: Database) {}

  /** The last day's counts by a combination that has one of these names as a part, the latest first. */
  async combinationsOf(
    tenant: string,
    policies: readonly ServicePolicy[],
    names: string[],
    max: number,
  ): Promise<Count[]> {
    const combining = policies.filter(({ rules }) => rules.some(({ by }) => by.length > 1));
    if (combining.length === 0) return [];
    const parts = names.map((name) => JSON.stringify(name));
    return this.database.client.$queryRaw<Count[]>`
      SELECT split_part(service, '/', 2) AS owner, rule, caller FROM "UsageCaller"
      WHERE service = ANY (${idsOf(tenant, combining)}::text[]) AND period > ${new Date(Date.now() - DAY_MS)}
        AND caller LIKE '[%' AND strpos(rule, '/') = 0
        AND EXISTS (SELECT FROM unnest(${parts}::text[]) AS part WHERE strpos(caller, part) > 0)
      GROUP BY service, rule, caller ORDER BY max(period) DESC LIMIT ${max}`;
  }

  /** The names that fit one of these LIKE patterns, and the parts of the combinations that hold such a name. */
  async namesLike(
    tenant: string,
    policies: readonly ServicePolicy[],
    patterns: string[],
    since: Date,
    max: number,
  ): Promise<string[]> {
    const asParts = patterns.map((pattern) => `[%"${pattern}"%`);
    const rows = await this.database.client.$queryRaw<{ caller: string }[]>`
      SELECT DISTINCT caller FROM "UsageCaller"
      WHERE service = ANY (${idsOf(tenant, policies)}::text[]) AND period > ${since}
        AND caller LIKE ANY (${[...patterns, ...asParts]}::text[])
      LIMIT ${max}`;
    return rows.flatMap(({ caller }) => [caller, ...callerParts(caller)]);
  }
}

function idsOf(tenant: string, policies: readonly ServicePolicy[]): string[] {
  return policies.map(({ service }) => serviceIdOf({ tenant, service }));
}
