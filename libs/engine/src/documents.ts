import type { Limit, Limiter } from '@weir/limiter';
import { RuleSet, type Rate, type Rule } from '@weir/policy';
import type { ActiveLimit, ActiveRule, ServiceConfig, LimitStatus, Stats } from './types';

/** One rate of a rule or override, as the limiter knows it. */
class Quota implements ActiveLimit {
  private readonly limit: Limit;
  private limitOfPreflights: Limit | undefined = undefined;

  constructor(
    readonly rule: LiveRule,
    readonly rate: Rate,
    readonly policyName: string,
    private readonly limiter: Limiter,
  ) {
    this.limit = this.limitIn(`${rule.ownerId}/${rule.rule.name}`);
  }

  claim(caller: string, cost: number, needs: number, isPreflight = false): LimitStatus {
    const limit = isPreflight ? this.preflightLimit : this.limit;
    return {
      limit,
      caller,
      cost,
      needs,
      refused: false,
      remaining: 0,
      resetMs: 0,
      retryAfterMs: 0,
      active: this,
    };
  }

  private get preflightLimit(): Limit {
    return (this.limitOfPreflights ??= this.limitIn(
      `${this.rule.ownerId} preflights/${this.rule.rule.name}`,
    ));
  }

  private limitIn(scope: string): Limit {
    const { algorithm, maxWaitMs, mode, onStoreFailure } = this.rule.rule;
    const shadow = mode === 'shadow';
    return this.limiter.limit({ ...this.rate, scope, algorithm, maxWaitMs, shadow, onStoreFailure });
  }
}

export class LiveRule implements ActiveRule {
  readonly owner: string;
  readonly ownerId: string;
  readonly quotas: readonly Quota[];
  /** By the override's place in the rule. */
  readonly overrideQuotas: readonly (readonly Quota[])[];
  /** Counts the turns in which the instances of an upstream list are tried first. */
  turn = 0;

  constructor(
    config: ServiceConfig,
    readonly rule: Rule,
    readonly stats: Stats,
    limiter: Limiter,
  ) {
    this.owner = config.policy.service;
    this.ownerId = idOf(config);
    const quotasOf = (rates: readonly Rate[]): Quota[] =>
      rates.map((rate) => {
        const policyName = rates.length > 1 ? `${rule.name}-${windowName(rate)}` : rule.name;
        return new Quota(this, rate, policyName, limiter);
      });
    this.quotas = quotasOf(rule.limits);
    this.overrideQuotas = rule.overrides.map(({ limits }) => quotasOf(limits));
  }

  /** Given an override's place, or -1 for none. */
  quotasUnder(override: number): readonly Quota[] {
    return override < 0 ? this.quotas : (this.overrideQuotas[override] ?? this.quotas);
  }
}

/** One version of one quota document, compiled. */
export interface CompiledDocument {
  readonly config: ServiceConfig;
  readonly rules: readonly LiveRule[];
  readonly ruleSet: RuleSet<LiveRule>;
}

export function idOf({ tenant, policy }: ServiceConfig): string {
  return `${tenant}/${policy.service}`;
}

export function compileDocument(
  config: ServiceConfig,
  limiter: Limiter,
  previous?: CompiledDocument,
): CompiledDocument {
  const statsByRule = new Map(previous?.rules.map(({ rule, stats }) => [rule.name, stats]));
  const rules = config.policy.rules.map((rule) => {
    const stats = statsByRule.get(rule.name) ?? { allowed: 0, refused: 0, shadowRefused: 0 };
    return new LiveRule(config, rule, stats, limiter);
  });
  return { config, rules, ruleSet: new RuleSet(rules) };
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
