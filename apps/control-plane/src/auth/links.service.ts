import { Injectable } from '@nestjs/common';
import type { authRoutes, LinkDetails, RouteInput } from '@weir/contracts';
import { recordAudit } from '../audit/record-audit';
import { Database, takeTurn, type Transaction } from '../database/database';
import type { Account, Link } from '../database/generated/client';
import { invalidField, Problem } from '../http/problem';
import { countAdmins } from './issue-link';
import { PasswordCheck } from './password-check';
import { hashPassword } from './passwords';
import { hashSecret, unexpired } from './secrets';
import { startSession, type StartedSession } from './sessions.service';

type Acceptance = RouteInput<typeof authRoutes.acceptLink>['body'];

const auditActions = {
  setup: 'person.set-up',
  invitation: 'invitation.accept',
  reset: 'person.reset-password',
};

async function findLink(db: Transaction, secret: string): Promise<Link> {
  const link = await db.link.findFirst({ where: { secretHash: hashSecret(secret), ...unexpired() } });
  if (link && (link.kind !== 'setup' || (await countAdmins(db)) === 0)) return link;
  throw new Problem(404, 'link-expired', 'This link has been used, replaced or revoked, or it has expired.');
}

function findPerson(db: Transaction, handle: string): Promise<Account | null> {
  return db.account.findUnique({ where: { kind_handle: { kind: 'person', handle } } });
}

/** Whoever knew the old password loses all that it gave them. */
async function setPassword(
  tx: Transaction,
  email: string,
  name: string | undefined,
  passwordHash: string,
): Promise<Account> {
  return tx.account.upsert({
    where: { kind_handle: { kind: 'person', handle: email } },
    create: { kind: 'person', handle: email, name: name ?? email, passwordHash },
    update: { name, passwordHash, sessions: { deleteMany: {} }, tokens: { deleteMany: {} } },
  });
}

async function grant(
  tx: Transaction,
  accountId: string,
  { kind, tenant, role }: Link,
): Promise<object | undefined> {
  if (tenant && role) {
    const membership = { accountId, tenant };
    await tx.membership.upsert({
      where: { accountId_tenant: membership },
      create: { ...membership, role },
      update: { role },
    });
    return { role };
  }
  if (kind !== 'setup' && role !== 'admin') return undefined;
  await tx.account.update({ where: { id: accountId }, data: { admin: true } });
  return { admin: true };
}

@Injectable()
export class LinksService {
  constructor(
    private readonly database: Database,
    private readonly passwords: PasswordCheck,
  ) {}

  async setupState(): Promise<{ needed: boolean }> {
    return { needed: (await this.database.withTimeout(countAdmins(this.database.client))) === 0 };
  }

  async inspect(secret: string): Promise<LinkDetails> {
    const { kind, email, tenant, role } = await this.database.withTimeout(
      findLink(this.database.client, secret),
    );
    const hasAccount = email !== null && (await findPerson(this.database.client, email)) !== null;
    return { kind, email, tenant, role, hasAccount };
  }

  async accept({ secret, name, password, ...given }: Acceptance, address: string): Promise<StartedSession> {
    const { kind, hasAccount, ...details } = await this.inspect(secret);
    const email = details.email ?? given.email;
    if (email === undefined) throw invalidField('email', 'is required');
    // Whoever invites sees the link, so it must not open an account that exists.
    const proven =
      kind === 'invitation' && hasAccount
        ? await this.passwords.identify(email, password, address)
        : undefined;
    const passwordHash = proven?.passwordHash ?? (await hashPassword(password));

    return this.database.transaction(async (tx) => {
      await takeTurn(tx, 'people');
      const link = await findLink(tx, secret);
      if (kind === 'invitation' && !proven && (await findPerson(tx, email))) {
        throw invalidField('password', `is not the password of ${email}, who already has an account`);
      }
      await tx.link.deleteMany({ where: kind === 'setup' ? { kind } : { id: link.id } });
      const account = proven ?? (await setPassword(tx, email, name, passwordHash));
      const after = await grant(tx, account.id, link);
      await recordAudit(tx, account, {
        action: auditActions[kind],
        tenant: link.tenant,
        subject: email,
        after,
      });
      return startSession(tx, account.id);
    });
  }
}
