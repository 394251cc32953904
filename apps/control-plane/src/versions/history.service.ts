import { Injectable } from '@nestjs/common';
import type {
  Page,
  RouteInput,
  VersionDetail,
  VersionDiff,
  versionRoutes,
  VersionSummary,
} from '@weir/contracts';
import { diffDocuments, resolveDocument } from '@weir/policy';
import type { Actor } from '../auth/actor';
import { Authorizer } from '../auth/authorizer';
import { Database } from '../database/database';
import { idPosition, readCursor, toPage } from '../http/paging';
import type { ServiceKey, VersionKey } from './keys';
import { RouteClaims } from './route-claims';
import {
  findService,
  findVersion,
  isPending,
  readContent,
  readContentIfAny,
  summaryFields,
  toSummary,
} from './version-store';

type Query<Name extends 'listReviews' | 'listVersions'> = RouteInput<(typeof versionRoutes)[Name]>['query'];

@Injectable()
export class HistoryService {
  constructor(
    private readonly database: Database,
    private readonly authorizer: Authorizer,
    private readonly routes: RouteClaims,
  ) {}

  async list(
    key: ServiceKey,
    { cursor, limit, state, source }: Query<'listVersions'>,
  ): Promise<Page<VersionSummary>> {
    const { client } = this.database;
    const { id: serviceId } = await findService(client, key);
    const rows = await client.version.findMany({
      where: { serviceId, state, source, number: { lt: readCursor(cursor, idPosition) } },
      orderBy: { number: 'desc' },
      take: limit + 1,
      ...summaryFields,
    });
    return toPage(rows, limit, ({ number }) => number, toSummary);
  }

  async listPending(
    actor: Actor,
    { cursor, limit, state, tenant }: Query<'listReviews'>,
  ): Promise<Page<VersionSummary>> {
    const { client } = this.database;
    const rows = await client.version.findMany({
      where: {
        id: { lt: readCursor(cursor, idPosition) },
        state: state ?? { in: ['proposed', 'approved'] },
        service: { tenant: await this.authorizer.tenantFilter(client, actor, 'read', tenant) },
      },
      orderBy: { id: 'desc' },
      take: limit + 1,
      ...summaryFields,
    });
    return toPage(rows, limit, ({ id }) => id, toSummary);
  }

  async get(key: VersionKey): Promise<VersionDetail> {
    const { client } = this.database;
    const version = await findVersion(client, key);
    const { document, comments } = await readContent(client, version.serviceId, version.number);
    return { ...toSummary(version), config: document, yamlComments: comments };
  }

  async diff(key: VersionKey, chosen: number | undefined): Promise<VersionDiff> {
    const { client } = this.database;
    const version = await findVersion(client, key);
    const { serviceId, number: to, baseVersion } = version;
    const from = chosen === 0 ? null : (chosen ?? baseVersion);
    const [old, { document: after, comments }] = await Promise.all([
      readContentIfAny(client, serviceId, from),
      readContent(client, serviceId, to),
    ]);
    const before = old?.document;
    const { changes, warnings } = diffDocuments(before, after);
    const clash = isPending(version) && (await this.routes.findClash(client, key, resolveDocument(after)));
    if (clash) warnings.unshift({ text: clash });
    const yamlComments = { before: old?.comments ?? [], after: comments };
    return { from, to, changes, warnings, before: before ?? null, after, yamlComments };
  }
}
