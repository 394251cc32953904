import type { Assessment } from './assessment';
import type { Tallied } from './decisions';
import type { LimitStatus } from './types';

/**
 * Makes one call of several requests. Where they claim the same count, the largest claim stands for all,
 * and takes the others' place in their requests.
 */
export function mergeCall(assessments: readonly Assessment[]): Tallied {
  const byCount = new Map<string, LimitStatus>();
  for (const status of assessments.flatMap(({ statuses }) => statuses)) {
    const rival = byCount.get(countOf(status));
    if (!rival || Math.abs(status.cost) > Math.abs(rival.cost)) byCount.set(countOf(status), status);
  }
  for (const assessment of assessments) {
    assessment.statuses = assessment.statuses.map((status) => byCount.get(countOf(status)) ?? status);
  }
  const matches = assessments.flatMap((assessment) => assessment.matches);
  return {
    matches: [...new Map(matches.map((match) => [match.compiled, match])).values()],
    statuses: [...byCount.values()].sort(scopeOrder),
  };
}

function countOf({ limit: { spec }, caller }: LimitStatus): string {
  return JSON.stringify([spec.scope, spec.windowMs, spec.calendarMonth, caller]);
}

function scopeOrder({ limit: one }: LimitStatus, { limit: other }: LimitStatus): number {
  return Number(one.spec.scope > other.spec.scope) - Number(one.spec.scope < other.spec.scope);
}
