import {
  Inject,
  Injectable,
  Module,
  SetMetadata,
  type CanActivate,
  type CustomDecorator,
  type DynamicModule,
  type ExecutionContext,
  type FactoryProvider,
  type ModuleMetadata,
  type OnApplicationShutdown,
  Logger,
} from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import type { Answer } from '@weir/http';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Gate } from './core/gate';
import { gateOf } from './core/gate-of';
import { admitNodeRequest, refuse, refuseByReply, type Reply } from './frameworks/admit-node-request';
import type { FrameworkRequest } from './frameworks/node-request';
import { createWeir } from './index';
import type { RateLimitOptions, Weir, WeirOptions } from './types';

/** Injects the module's `Weir`: `@Inject(WEIR) weir: Weir`. */
export const WEIR: symbol = Symbol.for('weir-sdk.weir');
const OPTIONS = Symbol.for('weir-sdk.options');
const SKIP = 'weir-sdk:skip';
const COST = 'weir-sdk:cost';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the request is Express's or Fastify's, as in Nest's own types
export interface WeirModuleOptions extends WeirOptions, RateLimitOptions<any> {
  /** `false` leaves it to `@UseGuards(WeirGuard)`, as after a guard that signs the user in. Default: true. */
  globalGuard?: boolean;
}

export interface WeirModuleAsyncOptions
  extends
    Pick<ModuleMetadata, 'imports'>,
    Pick<FactoryProvider<WeirModuleOptions>, 'useFactory' | 'inject'> {}

/** Leaves a route or a controller out of all rules. `false` takes a route of such a controller in again. */
export function SkipRateLimit(skip: boolean = true): CustomDecorator {
  return SetMetadata(SKIP, skip);
}

/** The cost of a route's or a controller's requests, under rules that count requests. */
export function RateLimitCost(cost: number): CustomDecorator {
  if (!Number.isSafeInteger(cost) || cost < 0)
    throw new TypeError('Weir: RateLimitCost needs a whole number, 0 or more.');
  return SetMetadata(COST, cost);
}

const isReply = (response: ServerResponse | Reply): response is Reply => Reflect.has(response, 'raw');

type RouteOptions = RateLimitOptions<FrameworkRequest> | 'skip';

/**
 * Sends the refusal, and never settles. To return false or throw would have the application's exception filters answer
 * in its place. Nothing of the request runs after a guard that hasn't passed, so all of it is collected.
 */
function refuseAndStop(response: ServerResponse | Reply, refusal: Answer): Promise<boolean> {
  if (isReply(response)) refuseByReply(response, refusal);
  else refuse(response, refusal);
  return new Promise(() => {});
}

/** Shared by all instances of the guard, so that a request that meets two knows them for one. */
const optionsByRoute = new WeakMap<object, Map<object, Map<object, RouteOptions>>>();

@Injectable()
export class WeirGuard implements CanActivate {
  private readonly gate: Gate;
  private readonly common: RateLimitOptions<FrameworkRequest>;
  private readonly routes: Map<object, Map<object, RouteOptions>>;

  constructor(@Inject(WEIR) weir: Weir, @Inject(OPTIONS) options: WeirModuleOptions) {
    const { identify, skip, cost } = options;
    this.common = { identify, skip, cost };
    this.gate = gateOf(weir, this.common);
    this.routes = optionsByRoute.get(options) ?? new Map<object, Map<object, RouteOptions>>();
    optionsByRoute.set(options, this.routes);
  }

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const options = this.optionsOf(context.getClass(), context.getHandler());
    if (options === 'skip') return true;
    const type = context.getType();
    if (type !== 'http') {
      this.gate.warnOnce(
        `WeirGuard limits HTTP routes only, and lets handlers of the type ${type as string} pass.`,
      );
      return true;
    }
    const [request, response] = context.getArgs<[FrameworkRequest, ServerResponse | Reply]>();
    const proceed = (refusal?: Answer): boolean | Promise<boolean> =>
      !refusal || refuseAndStop(response, refusal);
    return isReply(response)
      ? admitNodeRequest(this.gate, request, response.raw.req, response.raw, options, proceed)
      : admitNodeRequest(this.gate, request, request as IncomingMessage, response, options, proceed);
  }

  /** Controllers that inherit a handler may differ in their decorators. */
  private optionsOf(controller: object, handler: object): RouteOptions {
    let byHandler = this.routes.get(controller);
    if (!byHandler) this.routes.set(controller, (byHandler = new Map<object, RouteOptions>()));
    let options = byHandler.get(handler);
    if (!options) {
      const marked = (key: string): unknown =>
        Reflect.getMetadata(key, handler) ?? Reflect.getMetadata(key, controller);
      const cost = (marked(COST) as number | undefined) ?? this.common.cost;
      byHandler.set(handler, (options = marked(SKIP) ? 'skip' : { ...this.common, cost }));
    }
    return options;
  }
}

function startWeir({ identify, skip, cost, globalGuard, ...options }: WeirModuleOptions): Promise<Weir> {
  return createWeir({ ...options, logger: options.logger ?? new Logger() });
}

/** A global module, whose guard limits every HTTP route. It closes its `Weir` when the application closes. */
@Module({})
export class WeirModule implements OnApplicationShutdown {
  constructor(@Inject(WEIR) private readonly weir: Weir) {}

  static forRoot(options: WeirModuleOptions): DynamicModule {
    return WeirModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports, inject, useFactory }: WeirModuleAsyncOptions): DynamicModule {
    return {
      module: WeirModule,
      global: true,
      imports,
      providers: [
        { provide: OPTIONS, inject, useFactory },
        { provide: WEIR, inject: [OPTIONS], useFactory: startWeir },
        WeirGuard,
        {
          provide: APP_GUARD,
          inject: [OPTIONS, WeirGuard],
          useFactory: ({ globalGuard = true }: WeirModuleOptions, guard: WeirGuard): CanActivate =>
            globalGuard ? guard : { canActivate: () => true },
        },
      ],
      exports: [WEIR, OPTIONS, WeirGuard],
    };
  }

  onApplicationShutdown(): Promise<void> {
    return this.weir.close();
  }
}
