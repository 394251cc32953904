import type { Limiter } from '@weir/limiter';
import {
  interned,
  Interner,
  isProxying,
  ownerOfHost,
  parseRange,
  rangeSetOf,
  Routes,
  isUnderQuota,
  type RangeSet,
  type IdentityContext,
} from '@weir/policy';
import type { BillingTerms } from './caller-periods';
import { bodyNeedsOf, type BodyNeeds } from './body-needs';
import { compileDocument, idOf, newStats, type CompiledDocument } from './documents';
import { Rollout } from '../rollouts/rollout';
import type { HostOwners, Service, ServiceConfig } from '../types';

export interface CompiledService extends Service {
  /** Its own document first, then its shared quotas. */
  readonly documents: readonly [CompiledDocument, ...CompiledDocument[]];
  readonly isProxying: boolean;
  readonly bodyNeeds: BodyNeeds;
  readonly exempt: RangeSet;
  readonly identityContext: IdentityContext;
  readonly rollout: Rollout<CompiledService> | undefined;
}

/** What the engine holds of one tenant's callers. */
export interface TenantContext extends IdentityContext {
  readonly billingTerms: BillingTerms;
}

const DEFAULT_TENANT = 'default';
const NO_SHARED_RULES: Service['sharedRuleStats'] = new Map();
const exemptRanges = new Interner<RangeSet>();

/** The live services, found by name or by route. Never changes: a new config makes a new catalog. */
export class Catalog {
  readonly services: readonly CompiledService[];
  private readonly byName = new Map<string, CompiledService>();
  private readonly byDomain = new Map<string, CompiledService>();
  private readonly routes: Routes<CompiledService>;

  constructor(
    configs: readonly ServiceConfig[],
    limiter: Limiter,
    identityContextOf: (config: ServiceConfig) => TenantContext,
    previous?: Catalog,
    hostOwners: HostOwners = new Map(),
  ) {
    const documents = configs.map((config) => {
      const before = previous?.service(idOf(config));
      if (before?.config === config) return before.documents[0];
      const { billingTerms } = identityContextOf(config);
      return compileDocument(config, limiter, billingTerms, ownDocumentsOf(before), config.rollout?.policy);
    });
    const sharedQuotas = documents.filter(({ config }) => config.policy.appliesTo);
    this.services = documents.map((own) => {
      const shared = sharedQuotas.filter(
        ({ config }) => config.tenant === own.config.tenant && isUnderQuota(own.config.policy, config.policy),
      );
      const before = previous?.service(idOf(own.config));
      if (before && isSame(before.documents, [own, ...shared])) return before;
      const context = identityContextOf(own.config);
      const live = serviceOf([own, ...shared], context, before);
      const { tenant, policy, rollout } = own.config;
      if (!rollout) return live;
      const config = { tenant, version: rollout.version, policy: rollout.policy };
      const earlier = [own, ...ownDocumentsOf(before)];
      const staged = compileDocument(config, limiter, context.billingTerms, earlier, policy);
      return new Rollout(rollout, live, serviceOf([staged, ...shared], context, live), before?.rollout)
        .either;
    });
    // Only the default tenant has services without `hosts`, and they may answer for its own.
    this.routes = new Routes(hostOwners, DEFAULT_TENANT);
    for (const service of this.services) {
      const { tenant, policy } = service.config;
      this.byName.set(service.id, service);
      if (tenant === DEFAULT_TENANT) this.byName.set(policy.service, service);
      const hosts = policy.hosts.filter((host) => (ownerOfHost(host, hostOwners) ?? tenant) === tenant);
      const lostEveryHost = hosts.length === 0 && policy.hosts.length > 0;
      if (service.isProxying && !lostEveryHost) this.routes.add({ ...policy, hosts }, service);
      for (const domain of policy.envoyDomains) this.byDomain.set(domain, service);
    }
  }

  service(name: string): CompiledService | undefined {
    return this.byName.get(name);
  }

  /** Names come first, so that no list of domains can take a service's calls. */
  serviceOfDomain(domain: string): CompiledService | undefined {
    return this.byName.get(domain) ?? this.byDomain.get(domain);
  }

  route(host: string, target: string): CompiledService | undefined {
    const found = this.routes.find(host, target);
    const service = found[0];
    if (!service || found.length === 1) return service;
    // Servers disagree on which service this path is in, and they may share an upstream: all their rules apply.
    const others = found.filter((each) => each !== service && each.config.tenant === service.config.tenant);
    const { rollout } = service;
    if (!rollout) return withRulesOf(others, service);
    return new Rollout(
      rollout,
      withRulesOf(others, rollout.live),
      withRulesOf(others, rollout.staged),
      rollout,
    ).either;
  }
}

function withRulesOf(others: readonly CompiledService[], service: CompiledService): CompiledService {
  const all = [service, ...others];
  return {
    ...service,
    documents: [service.documents[0], ...[...new Set(all.flatMap((each) => each.documents))].slice(1)],
    bodyNeeds: new Map(all.toReversed().flatMap((each) => [...each.bodyNeeds])),
  };
}

/** The live version's own document, then the staged one's. */
function ownDocumentsOf(service: CompiledService | undefined): CompiledDocument[] {
  return [service, service?.rollout?.staged].flatMap((version) => version?.documents[0] ?? []);
}

function isSame(one: readonly CompiledDocument[], other: readonly CompiledDocument[]): boolean {
  return one.length === other.length && one.every((document, index) => document === other[index]);
}

function serviceOf(
  documents: CompiledService['documents'],
  identityContext: IdentityContext,
  before?: Service,
): CompiledService {
  const { config } = documents[0];
  const sharedRules = documents.slice(1).flatMap(({ rules }) => rules);
  const readers = documents.flatMap(({ ruleSet }) => ruleSet.rules.flatMap(({ attributes }) => attributes));
  const attributes = [...new Map(readers.toReversed().map((reader) => [reader.name, reader])).values()];
  const { exempt } = config.policy;
  return {
    id: idOf(config),
    config,
    rules: documents.flatMap(({ rules }) => rules),
    attributes: attributes.length > 0 ? attributes : interned([]),
    bodyNeeds: bodyNeedsOf(documents, config.policy),
    stats: before?.stats ?? { allowed: 0, refused: 0, shadowRefused: 0, blocked: 0, unavailable: 0 },
    sharedRuleStats:
      sharedRules.length === 0
        ? NO_SHARED_RULES
        : new Map(sharedRules.map(({ stats }) => [stats, before?.sharedRuleStats.get(stats) ?? newStats()])),
    documents,
    isProxying: isProxying(config.policy),
    exempt: exemptRanges.of(exempt, () => rangeSetOf(exempt.map(parseRange))),
    identityContext,
    rollout: undefined,
    meter: undefined,
    sample: undefined,
  };
}
