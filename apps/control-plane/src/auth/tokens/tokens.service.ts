import { Injectable } from '@nestjs/common';
import {
  defaultTenant,
  idSchema,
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
import { tenantsWith, type Actor } from '../actor';
import { Authorizer } from '../authorizer';
import { daysFromNow, hashSecret, newSecret } from '../secrets';

interface NewToken {
  name: string;
  expiresInDays: number;
}

type TokenOwner = Pick<Token, 'accountId'> & Partial<Pick<Token, 'role' | 'tenant' | 'sponsorId'>>;

function toApiToken({ id, name, role, tenant, createdAt, expiresAt, lastUsedAt }: Token): ApiToken {
  return {
    id,
    name,
    role,
    tenant,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt.toISOString(),
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
  };
}

function defaultTenantOf(actor: Actor): string {
  const managed = tenantsWith(actor, 'manageAccess');
  return managed?.length === 1 ? managed[0]! : defaultTenant;
}

@Injectable()
export class TokensService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authorizer: Authorizer,
  ) {}

  async listForServices(actor: Actor, query: PageQuery & { tenant?: string }): Promise<Page<ApiToken>> {
    return this.list(await this.managedBy(actor, query.tenant), query);
  }

  listPersonal(actor: Actor, query: PageQuery): Promise<Page<ApiToken>> {
    return this.list({ accountId: actor.id }, query);
  }

  createForService(
    actor: Actor,
    request: NewToken & { role: Role; tenant?: string | null },
  ): Promise<IssuedToken> {
    const { name, role } = request;
    const tenant = request.tenant ?? (role === 'admin' ? null : defaultTenantOf(actor));
    return this.database.transaction(async (tx) => {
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
      const sponsorId = actor.kind === 'person' ? actor.id : actor.sponsorId;
      return this.issue(tx, actor, request, { accountId: account.id, role, tenant, sponsorId });
    });
  }

  createPersonal(actor: Actor, request: NewToken): Promise<IssuedToken> {
    return this.database.transaction((tx) => this.issue(tx, actor, request, { accountId: actor.id }));
  }

  async revokeForService(actor: Actor, id: string): Promise<void> {
    return this.revoke(actor, { ...(await this.managedBy(actor)), id });
  }

  revokePersonal(actor: Actor, id: string): Promise<void> {
    return this.revoke(actor, { accountId: actor.id, id });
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
      orderBy: { id: 'desc' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ id }) => id, toApiToken);
  }

  private revoke(actor: Actor, where: Prisma.TokenWhereInput): Promise<void> {
    return this.database.transaction(async (tx) => {
      const token = await tx.token.findFirst({ where });
      if (!token || (await tx.token.deleteMany({ where })).count === 0) throw notFound('such token');
      const before = toApiToken(token);
      await this.audit.record(tx, actor, {
        action: 'token.revoke',
        tenant: token.tenant,
        subject: token.name,
        before,
      });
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
    const after = toApiToken(await tx.token.create({ data }));
    await this.audit.record(tx, actor, {
      action: 'token.create',
      tenant: after.tenant,
      subject: name,
      after,
    });
    return { ...after, token };
  }
}
