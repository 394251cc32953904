import type { Limit } from '@weir/limiter';
import type { AttributeReader, Rate, RefusalFormat, Rule, ServicePolicy } from '@weir/policy';
import type { CallerSample } from '../rollouts/caller-sample';

/** A live version of one service. */
export interface ServiceConfig {
  tenant: string;
  version: number;
  policy: ServicePolicy;
  rollout?: RolloutConfig;
}

/** Another version for a share of the callers. `whyNotStageable` must have nothing against it. */
export interface RolloutConfig {
  id: string;
  step: number;
  percent: number;
  version: number;
  policy: ServicePolicy;
}

/** The tenant that each host was given to, by the host's canonical name. */
export type HostOwners = ReadonlyMap<string, string>;

/**
 * Running totals. The same object serves a name through every version. `shadowRefused` is the part of
 * `allowed` that a shadow limit would have refused. Looks, charges and refunds are not counted.
 */
export interface Stats {
  allowed: number;
  refused: number;
  shadowRefused: number;
}

// The fields of type `unknown` are for those who would otherwise look the object up in a map for each request. With
// many services, each such look-up misses the processor's cache several times. The engine never reads them.

export interface ActiveRule {
  /** The service whose document holds the rule: for a shared quota, not the one that was called. */
  readonly owner: string;
  readonly rule: Rule;
  /** The rule's own, completed by its document's. */
  readonly refusal: RefusalFormat;
  readonly stats: Stats;
  /** For a shared quota: the requests of other services that met any of its rules, each counted once. */
  readonly ownerStats: Stats;
  /** Set where the rule or one of its overrides has a billing quota. */
  readonly ledger: RuleLedger | undefined;
  /** For the recording of usage. */
  meter?: unknown;
}

/** Which of a rule's claims the ledger goes by. */
export interface RuleLedger {
  /** `tenant/name` of the document that holds the rule. */
  readonly service: string;
  /** True for just one of a request's claims under the rule, however many limits it has. */
  isBilled(limit: Limit): boolean;
  isQuota(limit: Limit): boolean;
}

export interface Service {
  /** `tenant/name`. */
  readonly id: string;
  readonly config: ServiceConfig;
  /** Its own rules, then those of the shared quotas that apply to it. */
  readonly rules: readonly ActiveRule[];
  /** The attributes that those rules read, each once. */
  readonly attributes: readonly AttributeReader[];
  /** Requests, each counted once however many rules it meets. */
  readonly stats: Stats & { blocked: number; unavailable: number };
  /** This service's part in each rule of its shared quotas, by the rule's own `stats`. */
  readonly sharedRuleStats: ReadonlyMap<Stats, Stats>;
  readonly rollout: ActiveRollout | undefined;
  /** For the recording of usage, and of the traffic sample. A copy of the service has them too. */
  meter?: unknown;
  sample?: unknown;
}

/** A rollout at its step. Its two versions share their counters and stats. */
export interface ActiveRollout extends Readonly<Pick<RolloutConfig, 'id' | 'step' | 'percent'>> {
  readonly live: Service;
  readonly staged: Service;
  /** The live version's, then those that only the staged one has. */
  readonly rules: readonly ActiveRule[];
  /** The same object throughout the step. */
  readonly tallies: Readonly<Record<'live' | 'staged', VersionTally>>;
}

/** What one version has met during a step. Looks, preflights and blocked requests are left out. */
export interface VersionTally {
  requests: number;
  refusals: number;
  readonly callers: CallerSample;
  readonly refusedCallers: CallerSample;
}

/** One limit of a rule or override. Callers with another renewal day or a grant have another object. */
export interface ActiveLimit {
  readonly rule: ActiveRule;
  /** Its amount includes `granted`. */
  readonly rate: Rate;
  /** What the caller's grants add to a billing quota. */
  readonly granted: number;
  /** It limits the requests in flight to `rate.amount`, and has no window. */
  readonly isConcurrent?: boolean;
  /** Its name in `RateLimit` headers and `violated-policies`: the rule's, with the window if it has several. */
  readonly policyName: string;
  /** For the writing of its headers. */
  headerText?: unknown;
}
