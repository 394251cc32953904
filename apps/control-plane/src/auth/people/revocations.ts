import { Injectable } from '@nestjs/common';
import type { Person, RevocationOptions, Role, TenantMember } from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import type { Transaction } from '../../database/database';
import { WebhookPauses } from '../../webhooks/pauses';
import type { Actor } from '../actor';
import { unexpired } from '../secrets';
import { TokensService } from '../tokens/tokens.service';

/** Where somebody has stopped being an admin: in one tenant, or everywhere except in those named. */
type Scope = { tenant: string } | { except: string[] };

/** A member whose role in a tenant went `from` one `to` another, or to none. */
interface ChangedMember extends Pick<TenantMember, 'id' | 'email' | 'admin'> {
  tenant: string;
  from: Role;
  to: Role | undefined;
}

/** Ends the credentials that a person may still hold after losing access. Call it under the people lock. */
@Injectable()
export class Revocations {
  constructor(
    private readonly audit: AuditLog,
    private readonly tokens: TokensService,
    private readonly webhooks: WebhookPauses,
  ) {}

  /** Ends sessions and personal tokens. The actor's own session stays, so that they can read the answer. */
  async signOut(tx: Transaction, actor: Actor, ...ids: string[]): Promise<void> {
    const accountId = { in: ids };
    await tx.session.deleteMany({ where: { accountId, secretHash: { not: actor.sessionHash } } });
    await this.tokens.revokeAll(tx, actor, { accountId });
  }

  /** Ends what goes with members' former roles, once they have another or none. */
  async afterRoleChanges(
    tx: Transaction,
    actor: Actor,
    members: ChangedMember[],
    options: RevocationOptions,
  ): Promise<void> {
    // An admin of the installation has access without being a member.
    const losers = members.filter(
      ({ admin, from, to }) => !admin && (to === undefined || (from === 'admin' && to !== 'admin')),
    );
    for (const tenant of new Set(losers.map((member) => member.tenant))) {
      const own = losers.filter((member) => member.tenant === tenant);
      const makers = await this.findMakers(tx, tenant, own);
      for (const maker of makers) await this.revokeIssuedBy(tx, actor, maker, { tenant }, options);
      const leavers = own.filter(({ to }) => to === undefined).map(({ id }) => id);
      await this.leaveTenant(tx, actor, leavers, tenant);
    }
  }

  /** Those of the members who made a link, token or webhook in the tenant: in a large group, a few. */
  private async findMakers(
    tx: Transaction,
    tenant: string,
    members: ChangedMember[],
  ): Promise<ChangedMember[]> {
    const made = {
      where: { tenant, sponsorId: { in: members.map(({ id }) => id) } },
      select: { sponsorId: true },
    } as const;
    const rows = [await tx.link.findMany(made), await tx.token.findMany(made)].flat();
    const ids = new Set([
      ...rows.map(({ sponsorId }) => sponsorId),
      ...(await this.webhooks.makers(tx, tenant)),
    ]);
    return members.filter(({ id }) => ids.has(id));
  }

  /** Ends former members' personal tokens in a tenant, so that a later invitation doesn't revive them. */
  private async leaveTenant(tx: Transaction, actor: Actor, ids: string[], tenant: string): Promise<void> {
    const withoutTenant = await tx.account.findMany({
      where: { id: { in: ids }, memberships: { none: {} }, lapsedRoles: { none: {} } },
      select: { id: true },
    });
    await this.signOut(tx, actor, ...withoutTenant.map(({ id }) => id));
    await tx.token.updateMany({
      where: { accountId: { in: ids }, NOT: { endedIn: { has: tenant } } },
      data: { endedIn: { push: tenant } },
    });
  }

  /** Revokes the links and service tokens that a person made, and so has seen, and pauses their webhooks. */
  async revokeIssuedBy(
    tx: Transaction,
    actor: Actor,
    { id, email }: Pick<Person, 'id' | 'email'>,
    scope: Scope,
    { serviceTokens }: RevocationOptions,
  ): Promise<void> {
    const within =
      'tenant' in scope ? scope : { OR: [{ tenant: null }, { tenant: { notIn: scope.except } }] };
    const where = { ...within, sponsorId: id };
    const comment = `Made by ${email}, who lost the right to make it`;
    for (const link of await tx.link.findMany({ where: { ...where, ...unexpired() } })) {
      await this.audit.record(tx, actor, {
        action: link.kind === 'reset' ? 'person.revoke-reset-link' : 'invitation.revoke',
        tenant: link.tenant,
        subject: link.email,
        comment,
      });
    }
    await tx.link.deleteMany({ where });
    await this.webhooks.pauseMadeBy(
      tx,
      actor,
      { sponsorId: id, tenant: 'tenant' in scope ? scope.tenant : { notIn: scope.except } },
      comment,
    );
    if (serviceTokens === 'revoke') await this.tokens.revokeAll(tx, actor, where, comment);
  }
}
