import { Injectable } from '@nestjs/common';
import {
  defaultTenant,
  idSchema,
  may,
  type ApiToken,
  type IssuedToken,
  type Page,
  type PageQuery,
  type Role,
} from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database, type Transaction } from '../../database/database';
import type { Prisma, Token } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { ApiProblem, notFound } from '../../http/problem';
import { WebhookPauses } from '../../webhooks/pauses';
import { PEOPLE_LOCK } from '../accounts';
import { sponsorOf, tenantsWith, withMemberships, type Actor } from '../actor';
import { Authenticator } from '../authenticator';
import { Authorizer } from '../authorizer';
import { daysFromNow, hashSecret, newSecret, unexpired } from '../secrets';

interface NewToken {
  name: string;
  expiresInDays: number;
}

type TokenOwner = Pick<Token, 'accountId'> & Partial<Pick<Token, 'role' | 'tenant' | 'sponsorId'>>;

const withSponsor = { include: { sponsor: withMemberships } } as const;
type TokenRow = Prisma.TokenGetPayload<typeof withSponsor>;

function creatorOf({ sponsor, tenant }: TokenRow): ApiToken['createdBy'] {
  if (!sponsor) return null;
  const isAdmin = tenant === null ? sponsor.admin : may(sponsor, 'manageAccess', tenant);
  return {
    id: sponsor.id,
    name: sponsor.name,
    email: sponsor.handle,
    stillAdmin: isAdmin && !sponsor.disabled,
  };
}

function toApiToken(token: TokenRow): ApiToken {
  const { id, name, role, tenant, endedIn, createdAt, expiresAt, lastUsedAt } = token;
  return {
    id,
    name,
    role,
    tenant,
    createdBy: creatorOf(token),
    endedIn,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt.toISOString(),
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
  };
}

function defaultTenantOf(actor: Actor): string {
  const managed = tenantsWith(actor, 'manageAccess');
  return managed?.length === 1 ? managed[0]! : defaultTenant;
}

/** The service tokens of those who are a tenant's admins through this group mapping alone. */
async function endingWithMapping(db: Transaction, id: string): Promise<Prisma.TokenWhereInput> {
  const mapping = await db.groupMapping.findUnique({ where: { id } });
  if (!mapping) return { id: { in: [] } };
  const { tenant, group } = mapping;
  const others = await db.groupMapping.findMany({ where: { tenant, role: 'admin', id: { not: id } } });
  const asAdmin = { some: { tenant, group, role: 'admin' } } as const;
  return {
    tenant,
    sponsor: {
      admin: false,
      OR: [
        { memberships: asAdmin },
        { lapsedRoles: asAdmin, memberships: { none: { tenant, role: 'admin' } } },
      ],
      NOT: { groups: { hasSome: others.map((other) => other.group) } },
    },
  };
}

@Injectable()
export class TokensService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authenticator: Authenticator,
    private readonly authorizer: Authorizer,
    private readonly webhooks: WebhookPauses,
  ) {}

  async listForServices(
    actor: Actor,
    query: PageQuery & { tenant?: string; createdBy?: string; groupMapping?: string },
  ): Promise<Page<ApiToken>> {
    const managed = await this.managedBy(actor, query.tenant);
    const AND = query.groupMapping ? await endingWithMapping(this.database.client, query.groupMapping) : [];
    return this.list({ ...managed, sponsorId: query.createdBy, AND }, query);
  }

  listPersonal(actor: Actor, query: PageQuery): Promise<Page<ApiToken>> {
    return this.list({ accountId: actor.id }, query);
  }

  createForService(
    requester: Actor,
    request: NewToken & { role: Role; tenant?: string | null },
  ): Promise<IssuedToken> {
    const { name, role } = request;
    const tenant = request.tenant ?? (role === 'admin' ? null : defaultTenantOf(requester));
    return this.authenticator.withCurrentActor(requester, async (tx, actor) => {
      if (tenant !== null) await this.authorizer.authorize(tx, actor, 'manageAccess', tenant);
      else if (!actor.admin) {
        throw new ApiProblem(
          403,
          'forbidden',
          'Without a tenant, this token would be an admin of the whole installation.',
        );
      }
      const identity = { kind: 'service', handle: `${tenant ?? ''}/${name}` } as const;
      await tx.account.createMany({ data: { ...identity, name }, skipDuplicates: true });
      const account = await tx.account.findUniqueOrThrow({ where: { kind_handle: identity } });
      const sponsorId = sponsorOf(actor);
      return this.issue(tx, actor, request, { accountId: account.id, role, tenant, sponsorId });
    });
  }

  createPersonal(actor: Actor, request: NewToken): Promise<IssuedToken> {
    return this.authenticator.withCurrentActor(actor, (tx) =>
      this.issue(tx, actor, request, { accountId: actor.id }),
    );
  }

  async revokeForService(actor: Actor, id: string): Promise<void> {
    return this.revoke(actor, { ...(await this.managedBy(actor)), id });
  }

  revokePersonal(actor: Actor, id: string): Promise<void> {
    return this.revoke(actor, { accountId: actor.id, id });
  }

  /** Revokes tokens, each with its audit entry, and counts them. Call it under the people lock. */
  async revokeAll(
    tx: Transaction,
    actor: Actor,
    where: Prisma.TokenWhereInput,
    comment?: string,
  ): Promise<number> {
    const tokens = await tx.token.findMany({ where, ...withSponsor });
    await tx.token.deleteMany({ where });
    await this.audit.recordAll(
      tx,
      actor,
      tokens.map((token) => ({
        action: 'token.revoke',
        tenant: token.tenant,
        subject: token.name,
        comment,
        before: toApiToken(token),
      })),
    );
    await this.pauseWebhooksOf(tx, actor, tokens);
    return tokens.length;
  }

  /** A service account stops being an admin with its last such token, so a rotation pauses nothing. */
  private async pauseWebhooksOf(tx: Transaction, actor: Actor, revoked: Token[]): Promise<void> {
    for (const { accountId, name, role } of revoked) {
      if (role !== 'admin' || (await tx.token.count({ where: { accountId, role, ...unexpired() } })) > 0)
        continue;
      const comment = `Made by ${name}, whose last admin token was revoked`;
      await this.webhooks.pauseMadeBy(tx, actor, { serviceAccountId: accountId }, comment);
    }
  }

  private async managedBy(actor: Actor, only?: string): Promise<Prisma.TokenWhereInput> {
    return {
      role: { not: null },
      tenant: await this.authorizer.tenantFilter(this.database.client, actor, 'manageAccess', only),
    };
  }

  private async list(where: Prisma.TokenWhereInput, { cursor, limit }: PageQuery): Promise<Page<ApiToken>> {
    const rows = await this.database.client.token.findMany({
      where: { ...where, id: { lt: readCursor(cursor, idSchema) } },
      ...withSponsor,
      orderBy: { id: 'desc' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ id }) => id, toApiToken);
  }

  private revoke(actor: Actor, where: Prisma.TokenWhereInput): Promise<void> {
    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) => {
      if ((await this.revokeAll(tx, actor, where)) === 0) throw notFound('such token');
    });
  }

  private async issue(
    tx: Transaction,
    actor: Actor,
    { name, expiresInDays }: NewToken,
    owner: TokenOwner,
  ): Promise<IssuedToken> {
    const token = newSecret('weir_');
    const data = { ...owner, name, secretHash: hashSecret(token), expiresAt: daysFromNow(expiresInDays) };
    const after = toApiToken(await tx.token.create({ data, ...withSponsor }));
    await this.audit.record(tx, actor, {
      action: 'token.create',
      tenant: after.tenant,
      subject: name,
      after,
    });
    return { ...after, token };
  }
}
