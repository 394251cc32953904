import { Controller, Ip, Res } from '@nestjs/common';
import { authRoutes as routes, type LinkDetails, type Me, type RouteInput } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import { Endpoint, Input } from '../http/endpoint';
import { Acting, type Actor } from './actor';
import { LinksService } from './links.service';
import { clearSessionCookie, setSessionCookie } from './session-cookie';
import { SessionsService, type StartedSession } from './sessions.service';

function replyWithSession(reply: FastifyReply, { secret, me }: StartedSession): Me {
  setSessionCookie(reply, secret);
  return me;
}

@Controller()
export class AuthController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly links: LinksService,
  ) {}

  @Endpoint(routes.getSetup)
  getSetup(): Promise<{ needed: boolean }> {
    return this.links.setupState();
  }

  @Endpoint(routes.inspectLink)
  inspectLink(@Input() { body }: RouteInput<typeof routes.inspectLink>): Promise<LinkDetails> {
    return this.links.inspect(body.secret);
  }

  @Endpoint(routes.acceptLink)
  async acceptLink(
    @Input() { body }: RouteInput<typeof routes.acceptLink>,
    @Ip() address: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Me> {
    return replyWithSession(reply, await this.links.accept(body, address));
  }

  @Endpoint(routes.signIn)
  async signIn(
    @Input() { body }: RouteInput<typeof routes.signIn>,
    @Ip() address: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Me> {
    return replyWithSession(reply, await this.sessions.signIn(body, address));
  }

  @Endpoint(routes.signOut)
  signOut(@Acting() actor: Actor, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    clearSessionCookie(reply);
    return this.sessions.signOut(actor);
  }

  @Endpoint(routes.getMe)
  getMe(@Acting() actor: Actor): Promise<Me> {
    return this.sessions.describe(actor);
  }

  @Endpoint(routes.changePassword)
  changePassword(
    @Input() { body }: RouteInput<typeof routes.changePassword>,
    @Acting() actor: Actor,
    @Ip() address: string,
  ): Promise<void> {
    return this.sessions.changePassword(actor, body, address);
  }
}
