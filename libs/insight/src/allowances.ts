import type { Allowance } from '@weir/contracts';
import type { LimitStatus } from '@weir/engine';
import { describeRate } from '@weir/policy';

export function allowanceOf({ active: { rate, rule }, caller, remaining, resetMs }: LimitStatus): Allowance {
  return {
    rule: rule.rule.name,
    owner: rule.owner,
    caller,
    shadow: rule.rule.mode === 'shadow',
    terms: describeRate(rate, rule.rule.unit),
    limit: rate.amount,
    burst: rate.burst,
    windowSeconds: rate.windowMs / 1000,
    remaining,
    resetMs,
  };
}
