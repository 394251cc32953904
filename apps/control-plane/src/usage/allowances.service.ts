import { Injectable } from '@nestjs/common';
import { blockCallerSchema, serviceIdOf, type CallerAllowances } from '@weir/contracts';
import {
  callerParts,
  canonicalCaller,
  concealCaller,
  hasConcealedParameter,
  typedSpellings,
} from '@weir/policy';
import { AuditLog } from '../audit/audit-log';
import type { Actor } from '../auth/actor';
import { Database } from '../database/database';
import { ApiProblem, invalidField } from '../http/problem';
import { ControlPlaneOptions } from '../options';
import { Locations } from '../publishing/locations';
import type { ServiceKey } from '../versions/keys';
import { VersionReader } from '../versions/version-reader';

import { LiveDocuments, notLive } from './live-documents';
import { RedisCounts, type CallerContext, type LocationCounts } from './redis-counts';

const CALLER_FORMS =
  'must name a caller, such as ip:203.0.113.9, user:alice, apiKey:KEY, account:acme, header:x-org=acme or all';
const CONCEALED_PARAMETER =
  "gives a path parameter's fingerprint, from which its count can't be found. Give the value as it stands in the path";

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

  async lookUp(key: ServiceKey, typedCaller: string): Promise<CallerAllowances> {
    return this.allowancesOf(await this.contextOf(key, typedCaller));
  }

  async reset(actor: Actor, key: ServiceKey, typedCaller: string): Promise<CallerAllowances> {
    const context = await this.contextOf(key, typedCaller);
    // Redis can't join a transaction, so the audit entry comes first: no reset takes effect without one.
    await this.audit.record(this.database.client, actor, {
      action: 'caller.reset',
      ...key,
      subject: concealCaller(context.caller),
    });
    const missed = await Promise.all(
      this.counts().map((counts) =>
        counts.reset(context).then(
          () => [],
          () => [counts.location],
        ),
      ),
    );
    if (missed.flat().length > 0) {
      const detail = `The count could not be reset in ${missed.flat().join(', ')}, whose Redis can't be reached. Try again once it is back.`;
      throw new ApiProblem(503, 'store-unavailable', detail);
    }
    return this.allowancesOf(context);
  }

  private async allowancesOf(context: CallerContext): Promise<CallerAllowances> {
    const locations = this.counts().map(async (counts) => {
      const limits = await counts.lookUp(context).catch(() => undefined);
      return { name: counts.location, reachable: limits !== undefined, limits: limits ?? [] };
    });
    return { caller: context.caller, locations: await Promise.all(locations) };
  }

  private async contextOf(key: ServiceKey, typedCaller: string): Promise<CallerContext> {
    const live = await this.versions.readLive(key);
    if (!live) throw notLive(key);
    if (hasConcealedParameter(typedCaller)) throw invalidField('caller', CONCEALED_PARAMETER);
    const names = typedSpellings(typedCaller, live.policy).flatMap(
      (typed) => blockCallerSchema.safeParse(typed).data ?? canonicalCaller(typed, live.policy.apiKey) ?? [],
    );
    const caller = await this.documents.readCountedName(key.tenant, live.policy, names);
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

  private counts(): LocationCounts[] {
    const { localUsage: local, log } = this.options;
    const inRedis = this.locations.inRedis.map((location) => new RedisCounts(location, log));
    if (!local) return inRedis;
    const inProcess: LocationCounts = {
      location: local.location,
      lookUp: (context) => local.lookUp(serviceIdOf(context), context.caller),
      reset: (context) => local.reset(serviceIdOf(context), context.caller),
    };
    return [inProcess, ...inRedis];
  }
}
