import { Injectable } from '@nestjs/common';
import { blockCallerSchema, serviceIdOf, type CallerAllowances } from '@weir/contracts';
import { callerParts, canonicalCaller } from '@weir/policy';
import { AuditLog } from '../audit/audit-log';
import type { Actor } from '../auth/actor';
import { Database } from '../database/database';
import { ApiProblem, invalidField } from '../http/problem';
import { ControlPlaneOptions } from '../options';
import { Locations } from '../publishing/locations';
import type { ServiceKey } from '../versions/keys';
import { VersionReader } from '../versions/version-reader';

import { LiveDocuments, notLive } from './live-documents';
import { RedisCounts, type CallerCase, type Counts } from './redis-counts';

const CALLER_FORMS =
  'must name a caller, such as ip:203.0.113.9, user:alice, apiKey:KEY, account:acme, header:x-org=acme or all';

@Injectable()
export class AllowancesService {
  constructor(
    private readonly options: ControlPlaneOptions,
    private readonly database: Database,
    private readonly locations: Locations,
    private readonly audit: AuditLog,
    private readonly versions: VersionReader,
    private readonly documents: LiveDocuments,
  ) {}

  async lookUp(key: ServiceKey, typed: string): Promise<CallerAllowances> {
    return this.standingOf(await this.caseOf(key, typed));
  }

  async reset(actor: Actor, key: ServiceKey, typed: string): Promise<CallerAllowances> {
    const about = await this.caseOf(key, typed);
    // Redis can't join a transaction. Written first, the entry is there for every reset that took effect.
    await this.audit.record(this.database.client, actor, {
      action: 'caller.reset',
      ...key,
      subject: about.caller,
    });
    const missed = await Promise.all(
      this.counts().map((counts) =>
        counts.reset(about).then(
          () => [],
          () => [counts.location],
        ),
      ),
    );
    if (missed.flat().length > 0) {
      const detail = `The count could not be reset in ${missed.flat().join(', ')}, whose Redis can't be reached. Try again once it is back.`;
      throw new ApiProblem(503, 'store-unavailable', detail);
    }
    return this.standingOf(about);
  }

  private async standingOf(about: CallerCase): Promise<CallerAllowances> {
    const locations = this.counts().map(async (counts) => {
      const limits = await counts.lookUp(about).catch(() => undefined);
      return { name: counts.location, reachable: limits !== undefined, limits: limits ?? [] };
    });
    return { caller: about.caller, locations: await Promise.all(locations) };
  }

  private async caseOf(key: ServiceKey, typed: string): Promise<CallerCase> {
    const live = await this.versions.readLive(key);
    if (!live) throw notLive(key);
    const caller = blockCallerSchema.safeParse(typed).data ?? canonicalCaller(typed, live.policy.apiKey);
    if (caller === undefined) throw invalidField('caller', CALLER_FORMS);
    const policies = await this.documents.readRelatedPolicies(key.tenant, live.policy, true);
    if (!policies.includes(live.policy)) throw notLive(key);
    return {
      ...key,
      caller,
      policies,
      records: await this.documents.readRecords(key.tenant, policies, callerParts(caller)),
    };
  }

  private counts(): Counts[] {
    const { localUsage: local, log } = this.options;
    const inRedis = this.locations.inRedis.map((location) => new RedisCounts(location, log));
    if (!local) return inRedis;
    const inProcess: Counts = {
      location: local.location,
      lookUp: (about) => local.lookUp(serviceIdOf(about), about.caller),
      reset: (about) => local.reset(serviceIdOf(about), about.caller),
    };
    return [inProcess, ...inRedis];
  }
}
