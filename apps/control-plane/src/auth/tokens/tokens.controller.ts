import { Controller } from '@nestjs/common';
import {
  tokenRoutes as routes,
  type ApiToken,
  type IssuedToken,
  type Page,
  type RouteInput,
} from '@weir/contracts';
import { Endpoint, Input } from '../../http/endpoint';
import { Acting, type Actor } from '../actor';
import { TokensService } from './tokens.service';

@Controller()
export class TokensController {
  constructor(private readonly tokens: TokensService) {}

  @Endpoint(routes.listServiceTokens)
  listServiceTokens(
    @Input() { query }: RouteInput<typeof routes.listServiceTokens>,
    @Acting() actor: Actor,
  ): Promise<Page<ApiToken>> {
    return this.tokens.listForServices(actor, query);
  }

  @Endpoint(routes.createServiceToken)
  createServiceToken(
    @Input() { body }: RouteInput<typeof routes.createServiceToken>,
    @Acting() actor: Actor,
  ): Promise<IssuedToken> {
    return this.tokens.createForService(actor, body);
  }

  @Endpoint(routes.revokeServiceToken)
  revokeServiceToken(
    @Input() { params }: RouteInput<typeof routes.revokeServiceToken>,
    @Acting() actor: Actor,
  ): Promise<void> {
    return this.tokens.revokeForService(actor, params.id);
  }

  @Endpoint(routes.listPersonalTokens)
  listPersonalTokens(
    @Input() { query }: RouteInput<typeof routes.listPersonalTokens>,
    @Acting() actor: Actor,
  ): Promise<Page<ApiToken>> {
    return this.tokens.listPersonal(actor, query);
  }

  @Endpoint(routes.createPersonalToken)
  createPersonalToken(
    @Input() { body }: RouteInput<typeof routes.createPersonalToken>,
    @Acting() actor: Actor,
  ): Promise<IssuedToken> {
    return this.tokens.createPersonal(actor, body);
  }

  @Endpoint(routes.revokePersonalToken)
  revokePersonalToken(
    @Input() { params }: RouteInput<typeof routes.revokePersonalToken>,
    @Acting() actor: Actor,
  ): Promise<void> {
    return this.tokens.revokePersonal(actor, params.id);
  }
}
