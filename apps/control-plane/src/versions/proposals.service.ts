import { Injectable } from '@nestjs/common';
import type { AuditAction, Proposal, RouteInput, versionRoutes, VersionSummary } from '@weir/contracts';
import { mergeDocuments, resolveDocument, type MergeConflict, type QuotaDocument } from '@weir/policy';
import { AuditLog } from '../audit/audit-log';
import type { Actor } from '../auth/actor';
import { Database, type Transaction } from '../database/database';
import { ApiProblem, invalidField } from '../http/problem';
import { TenantDirectory } from '../tenants/tenant-directory';
import { ConfigReader } from './config-reader';
import type { ServiceKey, VersionKey } from './keys';
import { ReviewsService } from './reviews.service';
import { requireOwnDomains, RouteClaims } from './route-claims';
import type { OptionalComment } from './steps';
import {
  addVersion,
  findVersion,
  isStale,
  keyOf,
  liveNumber,
  readDocument,
  readDocumentIfAny,
  serviceLock,
  toSummary,
  type VersionRow,
} from './version-store';

type NewProposal = RouteInput<typeof versionRoutes.proposeVersion>['body'];

async function requireOnceLive(
  tx: Transaction,
  { tenant, service }: ServiceKey,
  number: number,
): Promise<void> {
  const where = { number, publishedAt: { not: null }, service: { tenant, name: service } };
  if ((await tx.version.count({ where })) === 0) {
    throw invalidField('baseVersion', `must be a version that is or was live, and ${number} never was`, 422);
  }
}

function mergeConflict(conflicts: MergeConflict[]): ApiProblem {
  const errors = conflicts.map(({ rule, field, text }) => ({
    path: [rule, field].filter(Boolean).join('.'),
    message: text,
  }));
  const detail =
    'The live version changed the same things. Make the change again, starting from the live version.';
  return new ApiProblem(409, 'merge-conflict', detail, errors);
}

async function onTopOfLive(tx: Transaction, version: VersionRow): Promise<QuotaDocument> {
  const proposed = await readDocument(tx, version.serviceId, version.number);
  const live = await readDocumentIfAny(tx, version.serviceId, liveNumber(version.service));
  if (!live) return proposed;
  const base = await readDocumentIfAny(tx, version.serviceId, version.baseVersion);
  const { document, conflicts } = mergeDocuments(base, proposed, live);
  if (!document) throw mergeConflict(conflicts);
  return document;
}

@Injectable()
export class ProposalsService {
  constructor(
    private readonly database: Database,
    private readonly configs: ConfigReader,
    private readonly audit: AuditLog,
    private readonly routes: RouteClaims,
    private readonly tenants: TenantDirectory,
    private readonly reviews: ReviewsService,
  ) {}

  async propose(
    actor: Actor,
    key: ServiceKey,
    { config, message, baseVersion, source }: NewProposal,
  ): Promise<Proposal> {
    const { document, warnings } = await this.configs.read(key.tenant, { config, service: key.service });
    const policy = resolveDocument(document);
    return this.database.lockedTransaction(serviceLock(key), async (tx) => {
      await this.tenants.requireOwnHosts(tx, key.tenant, policy);
      requireOwnDomains(key.tenant, policy);
      if (baseVersion) await requireOnceLive(tx, key, baseVersion);
      const version = await addVersion(tx, key.tenant, {
        document,
        authorId: actor.id,
        message: message ?? '',
        source,
        baseVersion: baseVersion === 0 ? null : baseVersion,
      });
      await this.auditProposal(tx, actor, 'version.propose', version);
      // Only a warning, so that both halves of a route's move to another service can be reviewed together.
      const clash = await this.routes.findClash(tx, version.serviceId, policy);
      if (clash) warnings.unshift({ path: 'pathPrefix', message: clash });
      return { ...toSummary(version), warnings };
    });
  }

  /** The change keeps its author, whoever redoes it, so that its author still cannot approve it. */
  redo(actor: Actor, key: VersionKey, message: OptionalComment): Promise<VersionSummary> {
    return this.database.lockedTransaction(serviceLock(key), async (tx) => {
      const old = await findVersion(tx, key);
      if (!isStale(old)) {
        throw new ApiProblem(
          409,
          'not-stale',
          `Version ${old.number} is ${old.state} and not stale, so there is nothing to redo.`,
        );
      }
      const version = await addVersion(tx, key.tenant, {
        document: await onTopOfLive(tx, old),
        authorId: old.authorId,
        message: message ?? old.message,
        source: 'redo',
        derivedFrom: old.number,
      });
      await this.auditProposal(tx, actor, 'version.redo', version);
      await this.reviews.decide(tx, actor, old, 'reject', `Redone as version ${version.number}.`);
      return toSummary(version);
    });
  }

  private auditProposal(
    tx: Transaction,
    actor: Actor,
    action: AuditAction,
    version: VersionRow,
  ): Promise<void> {
    const { state, baseVersion, source, message } = version;
    return this.audit.record(tx, actor, {
      action,
      ...keyOf(version),
      comment: message || null,
      after: { state, baseVersion, source },
    });
  }
}
