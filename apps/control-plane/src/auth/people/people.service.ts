import { Injectable } from '@nestjs/common';
import {
  emailSchema,
  roleAllows,
  type Grants,
  type IssuedLink,
  type Page,
  type PageQuery,
  type Person,
  type RevocationOptions,
} from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database, type Transaction } from '../../database/database';
import type { Account } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { ApiProblem, notFound } from '../../http/problem';
import { UNLINKED } from '../accounts';
import { sponsorOf, withMemberships, type Actor } from '../actor';
import { Authenticator } from '../authenticator';
import { countAdmins, issueLink } from '../issue-link';
import { PasswordCheck } from '../password-check';
import { Revocations } from './revocations';

function toPerson({ id, name, handle, admin, disabled, issuer, memberships }: Account & Grants): Person {
  return { id, name, email: handle, admin, disabled, signOn: issuer !== null, memberships: [...memberships] };
}

async function requireAnotherAdmin(tx: Transaction, { email, admin, disabled }: Person): Promise<void> {
  if (admin && !disabled && (await countAdmins(tx)) === 1) {
    throw new ApiProblem(409, 'last-admin', `${email} is the last admin. Make somebody else one first.`);
  }
}

@Injectable()
export class PeopleService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authenticator: Authenticator,
    private readonly passwords: PasswordCheck,
    private readonly revocations: Revocations,
  ) {}

  async list({ cursor, limit }: PageQuery): Promise<Page<Person>> {
    const rows = await this.database.client.account.findMany({
      where: { kind: 'person', handle: { gt: readCursor(cursor, emailSchema) } },
      ...withMemberships,
      orderBy: { handle: 'asc' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ handle }) => handle, toPerson);
  }

  setAdmin(actor: Actor, id: string, admin: boolean, options: RevocationOptions): Promise<Person> {
    return this.change(actor, id, async (tx, person) => {
      if (!admin) await requireAnotherAdmin(tx, person);
      await tx.account.update({ where: { id }, data: { admin } });
      await this.audit.record(tx, actor, {
        action: 'person.set-admin',
        subject: person.email,
        before: { admin: person.admin },
        after: { admin },
      });
      if (person.admin && !admin) {
        const except = person.memberships
          .filter(({ role }) => roleAllows(role, 'manageAccess'))
          .map(({ tenant }) => tenant);
        await this.revocations.revokeIssuedBy(tx, actor, person, { except }, options);
        await this.revocations.signOut(tx, actor, id);
        // A link from `weir admin recover` would make them an admin again.
        await tx.link.deleteMany({ where: { kind: 'reset', email: person.email, role: 'admin' } });
      }
      return { ...person, admin };
    });
  }

  setDisabled(actor: Actor, id: string, disabled: boolean, options: RevocationOptions): Promise<Person> {
    return this.change(actor, id, async (tx, person) => {
      if (disabled === person.disabled) return person;
      if (id === actor.id) throw new ApiProblem(409, 'own-account', 'Another admin must disable you.');
      await requireAnotherAdmin(tx, person);
      await tx.account.update({ where: { id }, data: { disabled } });
      await this.audit.record(tx, actor, {
        action: disabled ? 'person.disable' : 'person.enable',
        subject: person.email,
      });
      if (disabled) {
        await this.revocations.revokeIssuedBy(tx, actor, person, { except: [] }, options);
        await this.revocations.signOut(tx, actor, id);
        await tx.link.deleteMany({ where: { email: person.email } });
      }
      return { ...person, disabled };
    });
  }

  /** Ends the old password at once, since it may be in the wrong hands, and the sign-on that those may have linked. */
  createResetLink(actor: Actor, id: string, origin: string): Promise<IssuedLink> {
    return this.change(actor, id, async (tx, { email, disabled }) => {
      if (disabled) throw new ApiProblem(409, 'disabled', `${email} is disabled. Enable them first.`);
      await tx.account.update({ where: { id }, data: { passwordHash: null, ...UNLINKED } });
      await this.audit.record(tx, actor, { action: 'person.create-reset-link', subject: email });
      await this.revocations.signOut(tx, actor, id);
      await this.passwords.liftLockout(tx, email);
      const { link, expiresAt } = await issueLink(tx, origin, { kind: 'reset', email }, sponsorOf(actor));
      return { link, expiresAt };
    });
  }

  private change<Result>(
    requester: Actor,
    id: string,
    work: (tx: Transaction, person: Person) => Promise<Result>,
  ): Promise<Result> {
    return this.authenticator.withPermission(requester, 'manageInstallation', undefined, async (tx) => {
      const account = await tx.account.findFirst({ where: { id, kind: 'person' }, ...withMemberships });
      if (!account) throw notFound('such person');
      return work(tx, toPerson(account));
    });
  }
}
