import { Inject, Injectable } from '@nestjs/common';
import { csrfHeader, sessionCookie, type Permission } from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import { Database, type Transaction } from '../database/database';
import { ApiProblem } from '../http/problem';
import { SETTINGS, type ControlPlaneSettings } from '../settings';
import { Accounts, PEOPLE_LOCK } from './accounts';
import { actorOf, withMemberships, type Actor } from './actor';
import { Authorizer } from './authorizer';
import { hashSecret, unexpired } from './secrets';

const LAST_USE_PRECISION_MS = 60_000;

const unauthenticated = (detail: string): ApiProblem => new ApiProblem(401, 'unauthenticated', detail);

/** Nothing is cached, so revoking a token or changing a role takes effect at once, on every control plane. */
@Injectable()
export class Authenticator {
  private readonly adminTokenHash: string | undefined;

  constructor(
    private readonly database: Database,
    private readonly accounts: Accounts,
    private readonly authorizer: Authorizer,
    @Inject(SETTINGS) settings: ControlPlaneSettings,
  ) {
    const token = settings.WEIR_ADMIN_TOKEN;
    this.adminTokenHash = token && hashSecret(token);
  }

  async authenticate({ headers, cookies, method }: FastifyRequest): Promise<Actor> {
    // Another scheme may be meant for a proxy in front, such as Basic.
    const token = /^bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
    if (token) return this.byToken(this.database.client, hashSecret(token));
    const session = cookies[sessionCookie];
    if (!session) throw unauthenticated('Sign in, or send a token as Authorization: Bearer TOKEN.');
    // A page of another origin can make a browser send the cookie, but not a header of its choosing.
    if (method !== 'GET' && method !== 'HEAD' && headers[csrfHeader] === undefined) {
      throw new ApiProblem(
        403,
        'csrf',
        `A change made with a session cookie must carry the header ${csrfHeader}.`,
      );
    }
    return this.bySession(this.database.client, hashSecret(session));
  }

  /** Runs `work` under the people lock, with the actor read again: they may have lost access while they waited. */
  withCurrentActor<Result>(
    { sessionHash, tokenHash = '' }: Actor,
    work: (tx: Transaction, actor: Actor) => Promise<Result>,
  ): Promise<Result> {
    return this.database.lockedTransaction(PEOPLE_LOCK, async (tx) =>
      work(tx, await (sessionHash ? this.bySession(tx, sessionHash) : this.byToken(tx, tokenHash))),
    );
  }

  /** The same, if the actor still holds the permission. So nobody makes something just after all theirs has been ended. */
  withPermission<Result>(
    requester: Actor,
    permission: Permission,
    tenant: string | undefined,
    work: (tx: Transaction, actor: Actor) => Promise<Result>,
  ): Promise<Result> {
    return this.withCurrentActor(requester, async (tx, actor) => {
      await this.authorizer.authorize(tx, actor, permission, tenant);
      return work(tx, actor);
    });
  }

  /** Somebody who arranged a change earlier, with today's roles. Null if they are disabled, or their token has ended. */
  async actorNow(
    db: Transaction,
    { accountId, tokenHash }: { accountId: string; tokenHash: string | null },
  ): Promise<Actor | null> {
    if (tokenHash) {
      const good = { secretHash: tokenHash, account: { disabled: false }, ...unexpired() };
      return (await db.token.count({ where: good })) > 0 ? this.byToken(db, tokenHash) : null;
    }
    const account = await db.account.findFirst({
      where: { id: accountId, disabled: false },
      ...withMemberships,
    });
    return account && actorOf(account);
  }

  private async byToken(db: Transaction, tokenHash: string): Promise<Actor> {
    if (tokenHash === this.adminTokenHash) {
      return { ...(await this.accounts.systemActor(db, 'WEIR_ADMIN_TOKEN')), tokenHash };
    }
    const token = await db.token.findFirst({
      where: { secretHash: tokenHash, account: { disabled: false } },
      include: { account: withMemberships },
    });
    if (!token) throw unauthenticated('The token is unknown, or has been revoked.');
    const { id, role, tenant, sponsorId, expiresAt, lastUsedAt } = token;
    const now = new Date();
    if (expiresAt <= now) throw unauthenticated(`The token expired at ${expiresAt.toISOString()}.`);
    if (now.getTime() - (lastUsedAt?.getTime() ?? 0) > LAST_USE_PRECISION_MS) {
      await db.token.updateMany({ where: { id }, data: { lastUsedAt: now } });
    }
    const actor = { ...actorOf(token.account), tokenHash, tokenExpiresAt: expiresAt };
    if (role === null) {
      const memberships = actor.memberships.filter((held) => !token.endedIn.includes(held.tenant));
      return { ...actor, memberships, personalToken: token.name };
    }
    if (tenant === null) return { ...actor, sponsorId, admin: role === 'admin' };
    return { ...actor, sponsorId, memberships: [{ tenant, role }] };
  }

  private async bySession(db: Transaction, secretHash: string): Promise<Actor> {
    const session = await db.session.findFirst({
      where: { secretHash, account: { disabled: false }, ...unexpired() },
      include: { account: withMemberships },
    });
    if (!session) throw unauthenticated('The session has ended. Sign in again.');
    return { ...actorOf(session.account), sessionHash: secretHash };
  }
}
