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
import type { Account, Membership } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { ApiProblem, notFound } from '../../http/problem';
import type { Actor } from '../actor';
import { Authenticator } from '../authenticator';
import { GroupRoles } from '../groups/group-roles';
import { Revocations } from './revocations';

interface MemberKey {
  tenant: string;
  id: string;
}

function toMember({ account, role, group }: Membership & { account: Account }): TenantMember {
  const { id, name, handle, admin, disabled, issuer } = account;
  return { id, name, email: handle, admin, disabled, signOn: issuer !== null, role, group };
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
    private readonly revocations: Revocations,
    private readonly groupRoles: GroupRoles,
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
      const held = await this.groupRoles.assign(tx, id, tenant, role);
      if (held.group !== null) {
        throw new ApiProblem(
          409,
          'role-from-group',
          `The group ${held.group} gives ${member.email} the role ${held.role}. Change its mapping, or their groups at the provider.`,
        );
      }
      await this.audit.record(tx, actor, {
        action: 'member.set-role',
        tenant,
        subject: member.email,
        before: { role: member.role },
        after: { role },
      });
      await this.revocations.afterRoleChanges(
        tx,
        actor,
        [{ ...member, tenant, from: member.role, to: role }],
        options,
      );
      return { ...member, role, group: null };
    });
  }

  remove(actor: Actor, { tenant, id }: MemberKey, options: RevocationOptions): Promise<void> {
    return this.change(actor, { tenant, id }, async (tx, member) => {
      await tx.membership.deleteMany({ where: { tenant, accountId: id } });
      await tx.lapsedRole.deleteMany({ where: { tenant, accountId: id } });
      await this.audit.record(tx, actor, {
        action: 'member.remove',
        tenant,
        subject: member.email,
        before: { role: member.role },
      });
      await this.revocations.afterRoleChanges(
        tx,
        actor,
        [{ ...member, tenant, from: member.role, to: undefined }],
        options,
      );
    });
  }

  private change<Result>(
    requester: Actor,
    key: MemberKey,
    work: (tx: Transaction, member: TenantMember) => Promise<Result>,
  ): Promise<Result> {
    return this.authenticator.withPermission(requester, 'manageAccess', key.tenant, async (tx) => {
      return work(tx, await findMember(tx, key));
    });
  }
}
