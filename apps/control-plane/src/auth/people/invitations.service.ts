import { Injectable } from '@nestjs/common';
import {
  idSchema,
  type Invitation,
  type IssuedLink,
  type Page,
  type PageQuery,
  type Role,
} from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database } from '../../database/database';
import type { Link } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { ApiProblem, notFound } from '../../http/problem';
import { PEOPLE_LOCK } from '../accounts';
import { sponsorOf, type Actor } from '../actor';
import { Authenticator } from '../authenticator';
import { issueLink } from '../issue-link';
import { unexpired } from '../secrets';

interface Invitee {
  tenant: string;
  email: string;
  role: Role;
}

function toInvitation({ id, email, role, expiresAt }: Link): Invitation {
  return { id, email: email!, role: role!, expiresAt: expiresAt.toISOString() };
}

@Injectable()
export class InvitationsService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authenticator: Authenticator,
  ) {}

  async list(tenant: string, { cursor, limit }: PageQuery): Promise<Page<Invitation>> {
    const rows = await this.database.client.link.findMany({
      where: { tenant, id: { lt: readCursor(cursor, idSchema) }, ...unexpired() },
      orderBy: { id: 'desc' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ id }) => id, toInvitation);
  }

  invite(
    requester: Actor,
    { tenant, email, role }: Invitee,
    origin: string,
  ): Promise<Invitation & IssuedLink> {
    return this.authenticator.withPermission(requester, 'manageAccess', tenant, async (tx, actor) => {
      if (await tx.membership.findFirst({ where: { tenant, account: { handle: email } } })) {
        throw new ApiProblem(
          409,
          'already-member',
          `${email} is a member already. Change their role instead.`,
        );
      }
      await this.audit.record(tx, actor, {
        action: 'invitation.create',
        tenant,
        subject: email,
        after: { role },
      });
      const issued = await issueLink(
        tx,
        origin,
        { kind: 'invitation', tenant, email, role },
        sponsorOf(actor),
      );
      return { email, role, ...issued };
    });
  }

  revoke(actor: Actor, tenant: string, id: string): Promise<void> {
    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) => {
      const link = await tx.link.findFirst({ where: { id, tenant } });
      if (!link) throw notFound('such invitation');
      await tx.link.deleteMany({ where: { id } });
      await this.audit.record(tx, actor, {
        action: 'invitation.revoke',
        tenant,
        subject: link.email,
        before: { role: link.role },
      });
    });
  }
}
