import { hash } from 'node:crypto';
import { CallerCache, parseRange, rangeSetOf, type IdentityContext } from '@weir/policy';
import { Catalog, type CompiledService } from './catalog';
import { lookUpCaller, resetCaller } from './counts';
import { CustomerStore } from './customers';
import { Decider } from './decider';
import { Notices } from './notices';
import { Tokens } from './tokens';
import type { Engine, EngineOptions } from './types';

export function createEngine(options: EngineOptions): Engine {
  const { limiter, location, now = Date.now } = options;
  const callers = new CallerCache((data) => hash('sha256', data));
  const trustedProxies = rangeSetOf(options.trustedProxies.map(parseRange));
  const tokens = options.fetch && new Tokens(options.fetch, now, options.onKeySetFailure);
  const customers = new CustomerStore(now);
  const notices = new Notices(options.onNotice);
  const decider = new Decider(limiter, customers, notices);

  const userOfToken: IdentityContext['userOfToken'] = (source, token) => tokens?.userOf(source, token);
  const identityContextOf = (tenant: string): IdentityContext => ({
    callers,
    trustedProxies,
    location,
    now,
    userOfToken,
    membershipOf: (caller) => customers.membershipOf(tenant, caller),
  });
  let catalog = new Catalog([], limiter, identityContextOf);
  let configured = false;

  // Every service that comes in here went out of a catalog.
  return {
    configure(configs) {
      catalog = new Catalog(configs, limiter, identityContextOf, catalog);
      configured = true;
      notices.keepOnly((id) => catalog.service(id) !== undefined);
      tokens?.follow(
        new Set(configs.flatMap(({ policy: { user } }) => (user && 'jwt' in user ? user.jwt.jwksUrl : []))),
      );
      limiter.refresh();
    },
    isConfigured: () => configured,
    services: () => catalog.services,
    service: (name) => catalog.service(name),
    route: (host, target) => catalog.route(host, target),
    decide: (service, request, isUp) => decider.decide(service as CompiledService, request, isUp),
    decideTogether: (service, requests, timeoutMs) =>
      decider.decideTogether(service as CompiledService, requests, timeoutMs),
    failOver: (service, ...rest) => decider.failOver(service as CompiledService, ...rest),
    charge: (service, request, id) => decider.charge(service as CompiledService, request, id),
    chargeFromAnswer: (decision, header) => decider.chargeFromAnswer(decision, header),
    lookUp: (service, caller) => lookUpCaller(limiter, service as CompiledService, caller),
    reset: (service, caller) => resetCaller(limiter, service as CompiledService, caller),
    observe: (observer) => void decider.observers.push(observer),
    trusts: (peer) => !trustedProxies.isEmpty && trustedProxies.covers(callers.byAddress(peer)?.address),
    notices: () => notices.all(),
    customers,
  };
}
