import { Injectable } from '@nestjs/common';
import { emailSchema, type IssuedLink, type Page, type PageQuery, type Person } from '@weir/contracts';
import { AuditLog } from '../../audit/audit-log';
import { Database, type Transaction } from '../../database/database';
import type { Account } from '../../database/generated/client';
import { readCursor, toPage } from '../../http/paging';
import { ApiProblem, notFound } from '../../http/problem';
import { PEOPLE_LOCK } from '../accounts';
import type { Actor } from '../actor';
import { countAdmins, issueLink } from '../issue-link';

export function toPerson({ id, name, handle, admin }: Account): Person {
  return { id, name, email: handle, admin };
}

async function findPerson(tx: Transaction, id: string): Promise<Person> {
  const account = await tx.account.findFirst({ where: { id, kind: 'person' } });
  if (!account) throw notFound('such person');
  return toPerson(account);
}

@Injectable()
export class PeopleService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
  ) {}

  async list({ cursor, limit }: PageQuery): Promise<Page<Person>> {
    const rows = await this.database.client.account.findMany({
      where: { kind: 'person', handle: { gt: readCursor(cursor, emailSchema) } },
      orderBy: { handle: 'asc' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ handle }) => handle, toPerson);
  }

  setAdmin(actor: Actor, id: string, admin: boolean): Promise<Person> {
    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) => {
      const person = await findPerson(tx, id);
      if (person.admin && !admin && (await countAdmins(tx)) === 1) {
        throw new ApiProblem(
          409,
          'last-admin',
          `${person.email} is the last admin. Make somebody else one first.`,
        );
      }
      await tx.account.update({ where: { id }, data: { admin } });
      await this.audit.record(tx, actor, {
        action: 'person.set-admin',
        subject: person.email,
        before: { admin: person.admin },
        after: { admin },
      });
      return { ...person, admin };
    });
  }

  createResetLink(actor: Actor, id: string, origin: string): Promise<IssuedLink> {
    return this.database.transaction(async (tx) => {
      const { email } = await findPerson(tx, id);
      await this.audit.record(tx, actor, { action: 'person.create-reset-link', subject: email });
      const { link, expiresAt } = await issueLink(tx, origin, { kind: 'reset', email });
      return { link, expiresAt };
    });
  }
}
