import { Injectable } from '@nestjs/common';
import type { authRoutes, LinkDetails, RouteInput } from '@weir/contracts';
import { AuditLog } from '../audit/audit-log';
import { Database, type Transaction } from '../database/database';
import type { Account, Link } from '../database/generated/client';
import { ApiProblem, invalidField } from '../http/problem';
import { PEOPLE_LOCK } from './accounts';
import { countAdmins } from './issue-link';
import { PasswordCheck } from './password-check';
import { hashPassword } from './passwords';
import { hashSecret, unexpired } from './secrets';
import { SessionsService, type StartedSession } from './sessions.service';

type Acceptance = RouteInput<typeof authRoutes.acceptLink>['body'];

const auditActions = {
  setup: 'person.set-up',
  invitation: 'invitation.accept',
  reset: 'person.reset-password',
} as const;

async function findLink(db: Transaction, secret: string): Promise<Link> {
  const link = await db.link.findFirst({ where: { secretHash: hashSecret(secret), ...unexpired() } });
  if (link && (link.kind !== 'setup' || (await countAdmins(db)) === 0)) return link;
  throw new ApiProblem(
    404,
    'link-expired',
    'This link has been used, replaced or revoked, or it has expired.',
  );
}

function findPerson(db: Transaction, handle: string): Promise<Account | null> {
  return db.account.findUnique({ where: { kind_handle: { kind: 'person', handle } } });
}

/** Also ends the sessions, personal tokens and reset links, which whoever knew the old password may hold. */
async function setPassword(
  tx: Transaction,
  email: string,
  name: string | undefined,
  passwordHash: string,
): Promise<Account> {
  await tx.link.deleteMany({ where: { kind: 'reset', email } });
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
  await tx.account.update({ where: { id: accountId }, data: { admin: true, disabled: false } });
  return { admin: true };
}

@Injectable()
export class LinksService {
  constructor(
    private readonly database: Database,
    private readonly passwords: PasswordCheck,
    private readonly audit: AuditLog,
    private readonly sessions: SessionsService,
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
    // The inviter sees the link, so joining with an existing account takes that account's password too.
    const verified =
      kind === 'invitation' && hasAccount
        ? await this.passwords.identify(email, password, address)
        : undefined;
    const passwordHash = verified?.passwordHash ?? (await hashPassword(password));

    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) => {
      const link = await findLink(tx, secret);
      if (kind === 'invitation' && !verified && (await findPerson(tx, email))) {
        throw invalidField('password', `is not the password of ${email}, who already has an account`);
      }
      await tx.link.deleteMany({ where: kind === 'setup' ? { kind } : { id: link.id } });
      const account = verified ?? (await setPassword(tx, email, name, passwordHash));
      if (!verified) await this.passwords.liftLockout(tx, email);
      const after = await grant(tx, account.id, link);
      await this.audit.record(tx, account, {
        action: auditActions[kind],
        tenant: link.tenant,
        subject: email,
        after,
      });
      return this.sessions.startSession(tx, account);
    });
  }
}
