import { describeAmount, describeLimits, describeUnit, describeWindow } from '../document/describe';
import type { RateDocument } from '../document/schema';
import type { Rate } from '../service-policy';
import { same } from './same';

/** Limits in the form in which they are compared, since their order has no meaning. */
function comparable(limits: readonly Rate[]): Record<keyof RateDocument, unknown>[] {
  return limits
    .toSorted((one, other) => one.windowMs - other.windowMs)
    .map(({ amount, windowMs, calendarMonth, burst }) => ({
      rate: [amount, windowMs, calendarMonth],
      burst,
    }));
}

export function sameWindow(one: Rate, other: Rate): boolean {
  return one.windowMs === other.windowMs && one.calendarMonth === other.calendarMonth;
}

/** "60 → 30 a minute" where only an amount moves, and otherwise both limits in full. */
export function describeLimitChange(before: Rate[], after: Rate[], unit?: string): string | undefined {
  if (same(before, after) || same(comparable(before), comparable(after))) return undefined;
  const [old, ...otherOld] = before;
  const [next, ...otherNext] = after;
  if (old && next && otherOld.length + otherNext.length === 0 && sameWindow(old, next) && next.amount > 0) {
    const keepsBurst = old.burst === next.burst && old.burst !== old.amount && next.burst !== next.amount;
    if (keepsBurst || (old.burst === old.amount && next.burst === next.amount)) {
      return [
        describeAmount(old.amount),
        '→',
        describeAmount(next.amount),
        describeUnit(unit),
        describeWindow(next),
      ]
        .filter(Boolean)
        .join(' ');
    }
  }
  return `${describeLimits(before, unit)} → ${describeLimits(after, unit)}`;
}
