import { Inject, Injectable } from '@nestjs/common';
import { csrfHeader, sessionCookie } from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import { Database } from '../database/database';
import { ApiProblem } from '../http/problem';
import { SETTINGS, type ControlPlaneSettings } from '../settings';
import { Accounts } from './accounts';
import { actorOf, withMemberships, type Actor } from './actor';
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
    @Inject(SETTINGS) settings: ControlPlaneSettings,
  ) {
    const token = settings.WEIR_ADMIN_TOKEN;
    this.adminTokenHash = token && hashSecret(token);
  }

  async authenticate({ headers, cookies, method }: FastifyRequest): Promise<Actor> {
    // Another scheme may be meant for a proxy in front, such as Basic.
    const token = /^bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
    if (token) return this.byToken(hashSecret(token));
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
    return this.bySession(hashSecret(session));
  }

  private async byToken(secretHash: string): Promise<Actor> {
    const { client } = this.database;
    if (secretHash === this.adminTokenHash) return this.accounts.systemActor(client, 'WEIR_ADMIN_TOKEN');
    const token = await client.token.findUnique({
      where: { secretHash },
      include: { account: withMemberships },
    });
    if (!token) throw unauthenticated('The token is unknown, or has been revoked.');
    const { id, role, tenant, sponsorId, expiresAt, lastUsedAt } = token;
    const now = new Date();
    if (expiresAt <= now) throw unauthenticated(`The token expired at ${expiresAt.toISOString()}.`);
    if (now.getTime() - (lastUsedAt?.getTime() ?? 0) > LAST_USE_PRECISION_MS) {
      await client.token.updateMany({ where: { id }, data: { lastUsedAt: now } });
    }
    const actor = actorOf(token.account);
    if (role === null) return actor;
    if (tenant === null) return { ...actor, sponsorId, admin: role === 'admin' };
    return { ...actor, sponsorId, memberships: [{ tenant, role }] };
  }

  private async bySession(secretHash: string): Promise<Actor> {
    const session = await this.database.client.session.findFirst({
      where: { secretHash, ...unexpired() },
      include: { account: withMemberships },
    });
    if (!session) throw unauthenticated('The session has ended. Sign in again.');
    return { ...actorOf(session.account), sessionHash: secretHash };
  }
}
