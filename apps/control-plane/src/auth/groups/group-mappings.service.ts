import { Injectable } from '@nestjs/common';
import {
  groupNameSchema,
  type GroupMapping,
  type Page,
  type PageQuery,
  type RevocationOptions,
  type Role,
} from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database, type Transaction } from '../../database/database';
import { readCursor, toPage } from '../../http/paging';
import { ApiProblem, notFound } from '../../http/problem';
import type { Actor } from '../actor';
import { Authenticator } from '../authenticator';
import { GroupRoles } from './group-roles';

interface MappingKey {
  tenant: string;
  id: string;
}

const mappingFields = { select: { id: true, group: true, role: true } } as const;

async function findMapping(tx: Transaction, { tenant, id }: MappingKey): Promise<GroupMapping> {
  const mapping = await tx.groupMapping.findFirst({ where: { tenant, id }, ...mappingFields });
  if (!mapping) throw notFound('such group mapping');
  return mapping;
}

@Injectable()
export class GroupMappingsService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authenticator: Authenticator,
    private readonly groupRoles: GroupRoles,
  ) {}

  async list(tenant: string, { cursor, limit }: PageQuery): Promise<Page<GroupMapping>> {
    const rows = await this.database.client.groupMapping.findMany({
      where: { tenant, group: { gt: readCursor(cursor, groupNameSchema) } },
      orderBy: { group: 'asc' },
      take: limit + 1,
      ...mappingFields,
    });
    return toPage(
      rows,
      limit,
      ({ group }) => group,
      (mapping) => mapping,
    );
  }

  /** It gives nobody a role before their next sign-on, since they may have left the group after their last. */
  create(requester: Actor, tenant: string, { group, role }: Omit<GroupMapping, 'id'>): Promise<GroupMapping> {
    return this.authenticator.withPermission(requester, 'manageAccess', tenant, async (tx, actor) => {
      if (await tx.groupMapping.findFirst({ where: { tenant, group } })) {
        throw new ApiProblem(409, 'already-mapped', `${group} is mapped already. Change its role instead.`);
      }
      await this.audit.record(tx, actor, { action: 'group.map', tenant, subject: group, after: { role } });
      return tx.groupMapping.create({ data: { tenant, group, role }, ...mappingFields });
    });
  }

  setRole(requester: Actor, key: MappingKey, role: Role, options: RevocationOptions): Promise<GroupMapping> {
    const { tenant, id } = key;
    return this.authenticator.withPermission(requester, 'manageAccess', tenant, async (tx, actor) => {
      const { group, role: before } = await findMapping(tx, key);
      await tx.groupMapping.update({ where: { id }, data: { role } });
      await this.audit.record(tx, actor, {
        action: 'group.set-role',
        tenant,
        subject: group,
        before: { role: before },
        after: { role },
      });
      await this.groupRoles.followMapping(tx, tenant, group, {
        actor,
        comment: `The role of ${group} was changed`,
        ...options,
      });
      return { id, group, role };
    });
  }

  delete(requester: Actor, key: MappingKey, options: RevocationOptions): Promise<void> {
    const { tenant, id } = key;
    return this.authenticator.withPermission(requester, 'manageAccess', tenant, async (tx, actor) => {
      const { group, role } = await findMapping(tx, key);
      await tx.groupMapping.delete({ where: { id } });
      await this.audit.record(tx, actor, { action: 'group.unmap', tenant, subject: group, before: { role } });
      await this.groupRoles.followMapping(tx, tenant, group, {
        actor,
        comment: `The mapping of ${group} was removed`,
        ...options,
      });
    });
  }
}
