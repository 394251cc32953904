import { Injectable } from '@nestjs/common';
import {
  may,
  permissions,
  type authRoutes,
  type Me,
  type Permission,
  type RouteInput,
} from '@weir/contracts';
import { AuditLog } from '../audit/audit-log';
import { Database, type Transaction } from '../database/database';
import { ApiProblem, invalidField } from '../http/problem';
import { TenantDirectory } from '../tenants/tenant-directory';
import { actorOf, withMemberships, type Actor } from './actor';
import { PasswordCheck } from './password-check';
import { hashPassword } from './passwords';
import { daysFromNow, hashSecret, newSecret } from './secrets';
import { SESSION_DAYS } from './session-cookie';

type Body<Name extends 'signIn' | 'changePassword'> = RouteInput<(typeof authRoutes)[Name]>['body'];

export interface StartedSession {
  secret: string;
  me: Me;
}

@Injectable()
export class SessionsService {
  constructor(
    private readonly database: Database,
    private readonly passwords: PasswordCheck,
    private readonly audit: AuditLog,
    private readonly tenants: TenantDirectory,
  ) {}

  async signIn({ email, password }: Body<'signIn'>, address: string): Promise<StartedSession> {
    const account = await this.passwords.identify(email, password, address);
    if (!account) throw new ApiProblem(401, 'wrong-password', 'The email address or the password is wrong.');
    return this.database.transaction(async (tx) => {
      await this.audit.record(tx, account, { action: 'person.sign-in', subject: email });
      return this.startSession(tx, account.id);
    });
  }

  async signOut({ sessionHash }: Actor): Promise<void> {
    await this.database.client.session.deleteMany({ where: { secretHash: sessionHash ?? '' } });
  }

  async changePassword(actor: Actor, body: Body<'changePassword'>, address: string): Promise<void> {
    if (!(await this.passwords.identify(actor.email ?? '', body.currentPassword, address))) {
      throw invalidField('currentPassword', 'is wrong');
    }
    const passwordHash = await hashPassword(body.newPassword);
    await this.database.transaction(async (tx) => {
      await tx.account.update({ where: { id: actor.id }, data: { passwordHash } });
      await tx.session.deleteMany({ where: { accountId: actor.id, secretHash: { not: actor.sessionHash } } });
      await this.audit.record(tx, actor, { action: 'person.change-password', subject: actor.email });
    });
  }

  async describe(actor: Actor, db: Transaction = this.database.client): Promise<Me> {
    const { id, name, kind, email, admin } = actor;
    const memberships = admin
      ? (await this.tenants.names(db)).map((name) => ({
          tenant: name,
          role: 'admin' as const,
        }))
      : actor.memberships;
    const held = (tenant: string): string[] =>
      Object.keys(permissions).filter((permission) => may(actor, permission as Permission, tenant));
    return {
      id,
      name,
      kind,
      email,
      admin,
      memberships: memberships.map(({ tenant, role }) => ({ tenant, role, permissions: held(tenant) })),
    };
  }

  async startSession(tx: Transaction, accountId: string): Promise<StartedSession> {
    const secret = newSecret();
    await tx.session.deleteMany({ where: { accountId, expiresAt: { lte: new Date() } } });
    const { account } = await tx.session.create({
      data: { secretHash: hashSecret(secret), accountId, expiresAt: daysFromNow(SESSION_DAYS) },
      include: { account: withMemberships },
    });
    return { secret, me: await this.describe(actorOf(account), tx) };
  }
}
