import { defaultTenant } from '@weir/contracts';
import { createEngine, type CallerRecord, type Decision, type Engine, type Service } from '@weir/engine';
import { createMemoryLimiter } from '@weir/limiter';
import { KnownSegments, type RequestIdentity, type ServicePolicy } from '@weir/policy';
import { RecordedFacts, type RecordedRequest } from './recorded-request';

const MAX_COUNTERS = 200_000;

export interface SimulationOptions {
  /** The services that requests go to, and the shared quotas that apply to them. */
  policies: readonly ServicePolicy[];
  records?: readonly CallerRecord[];
  trustedProxies?: readonly string[];
  /** The requests come from the traffic sample, and not from a log. */
  isSample?: boolean;
  /** How many counters the limiter may hold at once. */
  maxCounters?: number;
}

/** Where a request went. */
export interface ServiceLocation {
  service: string;
  location: string;
}

export interface SimulatedDecision {
  decision: Decision;
  identity: RequestIdentity;
}

/** The production engine, with its clock set to each recorded request's time. Requests must come in time order. */
export class Simulation {
  private readonly engines = new Map<string, Engine>();
  private readonly knownSegments: KnownSegments | undefined;
  private nowMs = 0;
  private decided: SimulatedDecision | undefined;

  constructor(readonly options: SimulationOptions) {
    this.knownSegments = options.isSample ? new KnownSegments(options.policies) : undefined;
  }

  get maxCounters(): number {
    return this.options.maxCounters ?? MAX_COUNTERS;
  }

  /** The services of every location that has had a request. Their `stats` hold the totals. */
  services(): Service[] {
    return [...this.engines.values()].flatMap((engine) => engine.services());
  }

  /** Undefined where there is no such service. A promise only for Envoy's descriptors. */
  decide(
    request: RecordedRequest,
    to: ServiceLocation,
  ): SimulatedDecision | undefined | Promise<SimulatedDecision | undefined> {
    const engine = this.engines.get(to.location) ?? this.addEngine(to.location);
    const named = engine.service(to.service);
    if (!named) return undefined;
    const service = this.options.isSample ? named : asRouted(engine, named, request);
    this.nowMs = request.atMs;
    this.decided = undefined;
    const viaProxy = request.ip !== undefined && engine.trusts(request.ip);
    const facts = new RecordedFacts(request, viaProxy, this.knownSegments);
    if (request.isDescriptor)
      return Promise.resolve(engine.decideTogether(service, [facts])).then(() => this.decided);
    void engine.decide(service, facts);
    return this.decided;
  }

  private addEngine(location: string): Engine {
    const { policies, records = [], trustedProxies = [] } = this.options;
    const now = (): number => this.nowMs;
    const limiter = createMemoryLimiter({ now, maxCounters: this.maxCounters });
    const engine = createEngine({ limiter, location, trustedProxies, now });
    engine.configure(
      policies.map((policy) => ({ tenant: defaultTenant, version: 0, policy: offline(policy) })),
    );
    for (const record of records) engine.customers.putRecord(defaultTenant, record);
    engine.observe((_service, _request, decision, { identity }) => (this.decided = { decision, identity }));
    this.engines.set(location, engine);
    return engine;
  }
}

/** Where servers disagree on which service a path is in, the engine's route brings the rules of all of them. */
function asRouted(engine: Engine, service: Service, { host, path = '/' }: RecordedRequest): Service {
  const routed = engine.route(host ?? service.config.policy.hosts[0] ?? '', path);
  return routed?.id === service.id ? routed : service;
}

/** A policy that verifies no JWT, so that a simulation fetches no key set. */
function offline(policy: ServicePolicy): ServicePolicy {
  return policy.user && 'jwt' in policy.user ? { ...policy, user: undefined } : policy;
}
