// What is risky about the change of a rule.
import { describeBy, describeRate, describeWindow } from '../document/describe';
import type { Rate, Rule } from '../service-policy';
import { sameWindow } from './limit-changes';
import { labelOf, type OverridePair } from './override-changes';
import { same } from './same';

/** Bounds the search for cuts, which compares limits pairwise, within a rule and with each of its overrides. */
const MAX_COMPARED_LIMITS = 16;

interface CostedLimits {
  limits: Rate[];
  cost: number;
}

export function* ruleWarnings(before: Rule, after: Rule, overrides: OverridePair[]): Generator<string> {
  const owners = [before, after, ...before.overrides, ...after.overrides];
  const isComparable = owners.every(({ limits }) => limits.length <= MAX_COMPARED_LIMITS);
  if (isComparable) yield* cuts(before, after, overrides);
  else
    yield `has a list of over ${MAX_COMPARED_LIMITS} limits, so Weir has not looked for cuts or new windows`;

  if (before.mode !== after.mode) {
    yield after.mode === 'shadow'
      ? 'goes into shadow, and refuses nobody'
      : 'leaves shadow, and starts to refuse';
  }
  if (before.limits.length === 0 && before.overrides.length === 0) return;
  const cause =
    describeCounterReset(before, after) ?? (isComparable && describeNewWindow(before, after, overrides));
  if (cause) yield `${cause} starts a new count, so callers begin with a full allowance`;
}

function* cuts(before: Rule, after: Rule, overrides: OverridePair[]): Generator<string> {
  // Without an override, its callers have the rule's own limits.
  const cutOf = ({ old, next }: OverridePair): string | undefined =>
    describeCut(
      { limits: (old ?? before).limits, cost: before.cost },
      { limits: (next ?? after).limits, cost: after.cost },
    );
  const cut = cutOf({});
  if (cut) yield cut;
  if (before.limits.length > 0 && after.limits.length === 0) yield 'no longer limits anything';
  for (const pair of overrides) {
    const overrideCut = cutOf(pair);
    if (overrideCut) yield `${labelOf((pair.next ?? pair.old)!)}: ${overrideCut}`;
  }
}

/** How many requests the limits allow in a span of time at a steady pace. Without a span, how many in one burst. */
function requestsWithin({ limits, cost }: CostedLimits, spanMs: number | undefined): number {
  let units = Infinity;
  for (const { amount, windowMs, burst } of limits) {
    units = Math.min(units, spanMs === undefined ? burst : amount * Math.max(1, spanMs / windowMs));
  }
  return units / cost;
}

/** Describes a change that at least halves what callers can send in some window. Undefined for a milder one. */
function describeCut(before: CostedLimits, after: CostedLimits): string | undefined {
  const halves = (spanMs?: number): boolean => {
    const [old, next] = [requestsWithin(before, spanMs), requestsWithin(after, spanMs)];
    return next < old && next <= old / 2;
  };
  const cut = after.limits.find(({ windowMs }) => halves(windowMs));
  if (cut?.amount === 0) return 'now blocks every request';
  if (cut && before.limits.length === 0) return `was unlimited, and is cut to ${describeRate(cut)}`;
  if (cut ?? before.limits.some(({ windowMs }) => halves(windowMs)))
    return 'the limit is cut by half or more';
  return halves() ? 'the burst is cut by half or more' : undefined;
}

function describeCounterReset(before: Rule, after: Rule): string | undefined {
  if (before.algorithm !== after.algorithm) return 'the new algorithm';
  return same(before.by, after.by) ? undefined : `counting ${describeBy(after.by)}`;
}

function describeNewWindow(before: Rule, after: Rule, overrides: OverridePair[]): string | undefined {
  for (const { old = before, next } of [{ old: before, next: after }, ...overrides]) {
    const added = next?.limits.find(
      (rate) => rate.amount > 0 && !old.limits.some((known) => sameWindow(known, rate)),
    );
    if (added) return `the new window (${describeWindow(added)})`;
  }
  return undefined;
}
