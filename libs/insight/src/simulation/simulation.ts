import { defaultTenant } from '@weir/contracts';
import { createEngine, type CallerRecord, type Decision, type Engine, type Service } from '@weir/engine';
import { createMemoryLimiter } from '@weir/limiter';
import { KnownSegments, type RequestIdentity, type ServicePolicy } from '@weir/policy';
import { PastFacts, type PastRequest } from './past-request';

const MAX_COUNTS = 200_000;

export interface Setting {
  /** The services that requests go to, and the shared quotas that apply to them. */
  policies: readonly ServicePolicy[];
  records?: readonly CallerRecord[];
  trustedProxies?: readonly string[];
  /** The requests come from the traffic sample, and not from a log. */
  isSample?: boolean;
  /** Bounds its memory. */
  maxCounts?: number;
}

/** Where a request went. */
export interface Destination {
  service: string;
  location: string;
}

export interface SimulatedDecision {
  decision: Decision;
  identity: RequestIdentity;
}

/** The production engine on the clock of requests that have passed. They must come in time order. */
export class Simulation {
  private readonly engines = new Map<string, Engine>();
  private readonly knownSegments: KnownSegments | undefined;
  private nowMs = 0;
  private ruling: SimulatedDecision | undefined;

  constructor(readonly setting: Setting) {
    this.knownSegments = setting.isSample ? new KnownSegments(setting.policies) : undefined;
  }

  get maxCounts(): number {
    return this.setting.maxCounts ?? MAX_COUNTS;
  }

  /** In every location that has had a request. Their tallies hold the totals. */
  services(): Service[] {
    return [...this.engines.values()].flatMap((engine) => engine.services());
  }

  /** Undefined where there is no such service. Only Envoy's descriptors take a promise. */
  rule(
    request: PastRequest,
    to: Destination,
  ): SimulatedDecision | undefined | Promise<SimulatedDecision | undefined> {
    const engine = this.engines.get(to.location) ?? this.addEngine(to.location);
    const service = engine.service(to.service);
    if (!service) return undefined;
    this.nowMs = request.atMs;
    this.ruling = undefined;
    const viaProxy = request.ip !== undefined && engine.trusts(request.ip);
    const facts = new PastFacts(request, viaProxy, this.knownSegments);
    if (request.isDescriptor)
      return Promise.resolve(engine.decideTogether(service, [facts])).then(() => this.ruling);
    void engine.decide(service, facts);
    return this.ruling;
  }

  private addEngine(location: string): Engine {
    const { policies, records = [], trustedProxies = [] } = this.setting;
    const now = (): number => this.nowMs;
    const limiter = createMemoryLimiter({ now, maxCounters: this.maxCounts });
    const engine = createEngine({ limiter, location, trustedProxies, now });
    engine.configure(
      policies.map((policy) => ({ tenant: defaultTenant, version: 0, policy: offline(policy) })),
    );
    for (const record of records) engine.customers.putRecord(defaultTenant, record);
    engine.observe((_service, _request, decision, { identity }) => (this.ruling = { decision, identity }));
    this.engines.set(location, engine);
    return engine;
  }
}

/** Verifies no token, and so fetches no key set. */
function offline(policy: ServicePolicy): ServicePolicy {
  return policy.user && 'jwt' in policy.user ? { ...policy, user: undefined } : policy;
}
