import type { CounterHint, Limit, Limiter } from '@weir/limiter';
import { EngineRuleLedger } from '../billing/rule-ledger';
import {
  earlierZonesAfter,
  isBillingQuota,
  RuleSet,
  same,
  type Rate,
  type RefusalFormat,
  type Rule,
  type ServicePolicy,
} from '@weir/policy';
import { Ban } from './ban';
import { CallerPeriods, type BillingTerms } from './caller-periods';
import { ConcurrentLimit } from './concurrent-limit';
import { RecentCosts } from './recent-costs';
import type { ActiveLimit, ActiveRule, AnswerNeed, ServiceConfig, LimitStatus, Stats } from '../types';

/** One rate of a rule or override, as the limiter knows it. */
class EngineLimit implements ActiveLimit {
  headerText: unknown = undefined;
  private readonly limit: Limit;
  private limitOfPreflights: Limit | undefined = undefined;
  /** On a billing quota as the document gives it. The limits that it finds for single callers have none. */
  private callerPeriods: CallerPeriods<EngineLimit> | undefined = undefined;

  constructor(
    readonly rule: EngineRule,
    readonly rate: Rate,
    readonly policyName: string,
    private readonly limiter: Limiter,
    private readonly periodStarts?: readonly number[],
    readonly granted: number = 0,
    private readonly outlivesPeriod: boolean = false,
  ) {
    this.limit = this.limitIn(`${rule.ownerId}/${rule.rule.name}`);
  }

  /** Makes a billing quota's claims follow the rule's time zone, and each caller's renewal day and grants. */
  following(terms: BillingTerms): this {
    const { rule, rate, policyName, limiter } = this;
    const { name, by, algorithm, timeZone, earlierZones } = rule.rule;
    if (!isBillingQuota(algorithm, rate)) return this;
    const zoned = { owner: rule.owner, name, by, timeZone, earlierZones };
    this.callerPeriods = new CallerPeriods(zoned, rate, terms, (periodStarts, granted) => {
      const { windowMs, calendarMonth } = rate;
      const amount = rate.amount + granted;
      const raised = granted === 0 ? rate : { amount, windowMs, calendarMonth, burst: amount };
      return new EngineLimit(rule, raised, policyName, limiter, periodStarts, granted, true);
    });
    return this;
  }

  claim(caller: string, cost: number, needs: number, isPreflight = false, hint?: CounterHint): LimitStatus {
    const own = this.callerPeriods?.limitOf(caller, !isPreflight);
    if (own) return own.claim(caller, cost, needs, isPreflight, hint);
    const limit = isPreflight ? this.preflightLimit : this.limit;
    return {
      limit,
      caller,
      hint,
      cost,
      needs,
      refused: false,
      remaining: 0,
      resetMs: 0,
      retryAfterMs: 0,
      payment: undefined,
      active: this,
    };
  }

  private get preflightLimit(): Limit {
    return (this.limitOfPreflights ??= this.limitIn(
      `${this.rule.ownerId} preflights/${this.rule.rule.name}`,
    ));
  }

  private limitIn(scope: string): Limit {
    const { algorithm, maxWaitMs, mode, onStoreFailure, count, reserve } = this.rule.rule;
    const { amount, windowMs, calendarMonth, burst } = this.rate;
    const shadow = mode === 'shadow';
    // Not a spread: V8 would give each copy a hidden class of its own, which slows every decision.
    return this.limiter.limit({
      amount,
      windowMs,
      calendarMonth,
      burst,
      scope,
      algorithm,
      maxWaitMs,
      shadow,
      onStoreFailure,
      periodStarts: this.periodStarts,
      granted: this.granted,
      outlivesPeriod: this.outlivesPeriod,
      kind: undefined,
      // Units in another worker's lease must not get a caller banned, nor a lease serve one that is.
      exact: this.rule.ban !== undefined,
      expectsRefunds: (count ?? reserve) !== undefined,
    });
  }
}

/** A rule with its limits compiled, and what the engine remembers about it. */
export class EngineRule implements ActiveRule {
  readonly owner: string;
  readonly ownerId: string;
  readonly limits: readonly EngineLimit[];
  /** By the override's place in the rule. */
  readonly overrideLimits: readonly (readonly EngineLimit[])[];
  /** By the override's place plus one. Undefined where neither the rule nor any override has one. */
  readonly concurrentLimits: readonly (ConcurrentLimit | undefined)[] | undefined;
  readonly ban: Ban | undefined;
  /** Whether it holds as written only where the engine hears of a request's end. */
  readonly needsEnd: boolean;
  readonly refusal: RefusalFormat;
  readonly stats: Stats;
  readonly recentCosts: RecentCosts;
  readonly ledger: EngineRuleLedger | undefined;
  readonly answerNeed: AnswerNeed | undefined;
  /** The round-robin position among the upstreams, where the rule counts `by: upstream`. */
  turn = 0;
  meter: unknown = undefined;

  constructor(
    config: ServiceConfig,
    readonly rule: Rule,
    readonly ownerStats: Stats,
    limiter: Limiter,
    terms: BillingTerms,
    previous: EngineRule | undefined,
    beside: Rule | undefined,
  ) {
    this.stats = previous?.stats ?? newStats();
    this.recentCosts =
      previous && previous.rule.unit === rule.unit ? previous.recentCosts : new RecentCosts();
    this.owner = config.policy.service;
    this.ownerId = idOf(config);
    this.ledger = EngineRuleLedger.of(this, this.ownerId, limiter);
    const { llmTokens, costBody } = rule;
    this.answerNeed =
      (llmTokens ?? costBody)
        ? { llmTokens: llmTokens !== undefined, costPaths: costBody ? [costBody] : [] }
        : undefined;
    const { refusal } = config.policy;
    this.refusal = {
      status: rule.refusal?.status ?? refusal?.status,
      body: rule.refusal?.body ?? refusal?.body,
    };
    this.concurrentLimits = ConcurrentLimit.allOf(this, this.ownerId, limiter, beside);
    // Of a rollout's two configs, only the live one has `rollout`.
    const changesLiveBan = !config.rollout && beside?.banMs !== undefined && !same(rule, beside);
    this.ban = Ban.of(rule, this.ownerId, limiter, changesLiveBan ? config.version : undefined);
    this.needsEnd =
      (this.concurrentLimits ?? rule.count ?? rule.reserve ?? rule.llmTokens ?? rule.costBody) !== undefined;
    const limitsOf = (rates: readonly Rate[]): EngineLimit[] =>
      rates.map((rate) => {
        const policyName = rates.length > 1 ? `${rule.name}-${windowName(rate)}` : rule.name;
        return new EngineLimit(this, rate, policyName, limiter).following(terms);
      });
    this.limits = limitsOf(rule.limits);
    this.overrideLimits = rule.overrides.map(({ limits }) => limitsOf(limits));
  }

  /** Given an override's place, or -1 for none. */
  limitsUnder(override: number): readonly EngineLimit[] {
    return override < 0 ? this.limits : (this.overrideLimits[override] ?? this.limits);
  }
}

/** One version of one quota document, compiled. */
export interface CompiledDocument {
  readonly config: ServiceConfig;
  readonly rules: readonly EngineRule[];
  readonly rulesByName: ReadonlyMap<string, EngineRule>;
  readonly ruleSet: RuleSet<EngineRule>;
}

export function newStats(): Stats {
  return { allowed: 0, refused: 0, shadowRefused: 0 };
}

export function idOf({ tenant, policy }: ServiceConfig): string {
  return `${tenant}/${policy.service}`;
}

export function compileDocument(
  config: ServiceConfig,
  limiter: Limiter,
  terms: BillingTerms,
  /** The versions whose rules pass their stats on: for each name, the first that has it. */
  previous: readonly CompiledDocument[],
  /** During a rollout, the other version. */
  beside?: ServicePolicy,
): CompiledDocument {
  const rulesBeside = new Map(beside?.rules.map((rule) => [rule.name, rule]));
  const ownerStats = previous[0]?.rules[0]?.ownerStats ?? newStats();
  const rules = config.policy.rules.map((rule) => {
    const before = previous.map(({ rulesByName }) => rulesByName.get(rule.name)).find(Boolean);
    return new EngineRule(
      config,
      afterRule(rule, before?.rule, terms.now()),
      ownerStats,
      limiter,
      terms,
      before,
      rulesBeside.get(rule.name),
    );
  });
  const rulesByName = new Map(rules.map((each) => [each.rule.name, each]));
  return { config, rules, rulesByName, ruleSet: new RuleSet(rules, config.policy.attributes) };
}

/** A control plane tells a rule's earlier zones. Where the document comes from a file, only the engine has seen them. */
function afterRule(rule: Rule, before: Rule | undefined, now: number): Rule {
  if (!before || rule.earlierZones) return rule;
  const earlierZones = earlierZonesAfter(before, rule.timeZone, now);
  return earlierZones.length > 0 ? { ...rule, earlierZones } : rule;
}

const WINDOW_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

function windowName({ windowMs, calendarMonth }: Rate): string {
  if (calendarMonth) return 'month';
  const [unit, unitMs] = WINDOW_UNITS.find(([, ms]) => windowMs % ms === 0) ?? ['s', 1000];
  return `${windowMs / unitMs}${unit}`;
}
