import { ownValue, type Rule, type StatedFacts } from '@weir/policy';

/** Why the engine is asked: to let a request pass, or to record what one cost. */
export type Purpose = 'check' | 'charge';

/** In `costs`, the unit of the rules that have none. */
export const REQUESTS = 'requests';

/** The units that a request states a cost in. Outside a charge, `cost` only replaces that of the rules that match. */
export function statedUnits({ cost, costs, refund }: StatedFacts, purpose: Purpose): string[] {
  const units = costs ? Object.keys(costs) : [];
  if (purpose === 'charge' && cost && !refund && !units.includes(REQUESTS)) units.push(REQUESTS);
  return units;
}

/** What a request spends under a rule. Negative for a refund. */
export function costOf(rule: Rule, stated: StatedFacts | undefined, purpose: Purpose): number {
  const usual = purpose === 'check' || stated?.refund ? (rule.unit === undefined ? rule.cost : 0) : 0;
  if (!stated) return usual;
  if (purpose === 'check' && stated.cost === 0) return 0;
  const given =
    rule.unit === undefined
      ? (stated.cost ?? ownValue(stated.costs, REQUESTS))
      : ownValue(stated.costs, rule.unit);
  const cost = given ?? usual;
  if (stated.refund) return -Math.abs(cost);
  return purpose === 'check' ? Math.max(cost, 0) : cost;
}

/** A metered cost may be known only afterwards, so something must be left even where nothing is paid ahead. */
export function needsOf(rule: Rule, cost: number): number {
  return rule.unit === undefined ? cost : Math.max(cost, 1);
}

/** The cost that an upstream's header reports, in whole units. Undefined where it is absent or no number. */
export function reportedCost(value: string | undefined): number | undefined {
  const amount = /^\s*(-?\d{1,15}(?:\.\d+)?)\s*(?:,\s*\1\s*)*$/.exec(value ?? '')?.[1];
  return amount === undefined ? undefined : Math.ceil(Number(amount));
}
