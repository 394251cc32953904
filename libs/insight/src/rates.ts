import type { Rate, Rule } from '@weir/policy';

/** A rule's own limits, and those of its overrides. */
export function ratesOf({ limits, overrides }: Rule): Rate[] {
  return [...limits, ...overrides.flatMap((override) => override.limits)];
}
