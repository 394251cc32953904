import { Injectable } from '@nestjs/common';
import {
  emailSchema,
  type Page,
  type PageQuery,
  type RevocationOptions,
  type Role,
  type TenantMember,
} from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database, type Transaction } from '../../database/database';
import type { Account } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { notFound } from '../../http/problem';
import type { Actor } from '../actor';
import { Authenticator } from '../authenticator';
import { Authorizer } from '../authorizer';
import { Revocations } from './revocations';

interface MemberKey {
  tenant: string;
  id: string;
}

function toMember({ account, role }: { account: Account; role: Role }): TenantMember {
  const { id, name, handle, admin, disabled } = account;
  return { id, name, email: handle, admin, disabled, role };
}

async function findMember(tx: Transaction, { tenant, id }: MemberKey): Promise<TenantMember> {
  const membership = await tx.membership.findFirst({
    where: { tenant, accountId: id },
    include: { account: true },
  });
  if (!membership) throw notFound('such member');
  return toMember(membership);
}

@Injectable()
export class MembersService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authenticator: Authenticator,
    private readonly authorizer: Authorizer,
    private readonly revocations: Revocations,
  ) {}

  async list(tenant: string, { cursor, limit }: PageQuery): Promise<Page<TenantMember>> {
    const rows = await this.database.client.membership.findMany({
      where: { tenant, account: { handle: { gt: readCursor(cursor, emailSchema) } } },
      include: { account: true },
      orderBy: { account: { handle: 'asc' } },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ account }) => account.handle, toMember);
  }

  setRole(
    actor: Actor,
    { tenant, id }: MemberKey,
    role: Role,
    options: RevocationOptions,
  ): Promise<TenantMember> {
    return this.change(actor, { tenant, id }, async (tx, member) => {
      await tx.membership.updateMany({ where: { tenant, accountId: id }, data: { role } });
      await this.audit.record(tx, actor, {
        action: 'member.set-role',
        tenant,
        subject: member.email,
        before: { role: member.role },
        after: { role },
      });
      if (member.role === 'admin' && role !== 'admin' && !member.admin) {
        await this.revocations.revokeIssuedBy(tx, actor, member, { tenant }, options);
      }
      return { ...member, role };
    });
  }

  remove(actor: Actor, { tenant, id }: MemberKey, options: RevocationOptions): Promise<void> {
    return this.change(actor, { tenant, id }, async (tx, member) => {
      await tx.membership.deleteMany({ where: { tenant, accountId: id } });
      await this.audit.record(tx, actor, {
        action: 'member.remove',
        tenant,
        subject: member.email,
        before: { role: member.role },
      });
      // An admin of the installation has access without being a member.
      if (member.admin) return;
      await this.revocations.revokeIssuedBy(tx, actor, member, { tenant }, options);
      await this.revocations.leaveTenant(tx, actor, id, tenant);
    });
  }

  private change<Result>(
    requester: Actor,
    key: MemberKey,
    work: (tx: Transaction, member: TenantMember) => Promise<Result>,
  ): Promise<Result> {
    return this.authenticator.withCurrentActor(requester, async (tx, actor) => {
      await this.authorizer.authorize(tx, actor, 'manageAccess', key.tenant);
      return work(tx, await findMember(tx, key));
    });
  }
}
