import type { LimitStatus } from '@weir/engine';

/** Visits each pair of a rule and a caller once, with whether any of its limits had too little. */
export function forEachCounted(
  statuses: readonly LimitStatus[],
  visit: (status: LimitStatus, refused: boolean) => void,
): void {
  let refused = false;
  for (let index = 0; index < statuses.length; index++) {
    const status = statuses[index]!;
    const next = statuses[index + 1];
    refused ||= status.refused;
    if (next?.active.rule === status.active.rule && next.caller === status.caller) continue;
    visit(status, refused);
    refused = false;
  }
}
