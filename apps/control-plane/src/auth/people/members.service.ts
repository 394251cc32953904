import { Injectable } from '@nestjs/common';
import { emailSchema, type Page, type PageQuery, type Role, type TenantMember } from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database, type Transaction } from '../../database/database';
import type { Account } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { notFound } from '../../http/problem';
import { PEOPLE_LOCK } from '../accounts';
import type { Actor } from '../actor';
import { toPerson } from './people.service';

interface MemberKey {
  tenant: string;
  id: string;
}

function toMember({ account, role }: { account: Account; role: Role }): TenantMember {
  return { ...toPerson(account), role };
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

  setRole(actor: Actor, { tenant, id }: MemberKey, role: Role): Promise<TenantMember> {
    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) => {
      const member = await findMember(tx, { tenant, id });
      await tx.membership.updateMany({ where: { tenant, accountId: id }, data: { role } });
      await this.audit.record(tx, actor, {
        action: 'member.set-role',
        tenant,
        subject: member.email,
        before: { role: member.role },
        after: { role },
      });
      return { ...member, role };
    });
  }

  remove(actor: Actor, { tenant, id }: MemberKey): Promise<void> {
    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) => {
      const { email, role } = await findMember(tx, { tenant, id });
      await tx.membership.deleteMany({ where: { tenant, accountId: id } });
      await this.audit.record(tx, actor, {
        action: 'member.remove',
        tenant,
        subject: email,
        before: { role },
      });
    });
  }
}
