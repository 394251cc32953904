// Slips that people make in a record, but that the API must accept from a billing system.
import { suggest } from '@weir/policy';

/** Why a typed end is refused: saving it would remove the record. */
export function pastEndProblem(until: string | null | undefined): string | undefined {
  if (!until || Date.parse(until) > Date.now()) return undefined;
  return 'has passed: a date alone means its first moment in UTC. Give a later one, or delete the record to end it now.';
}

const MAX_PLAN_HINTS = 5;

/** A sentence for each of these records' plans that no live rule names. None in a tenant that has no plans yet. */
export function planHints(records: readonly { plan?: string | null }[], known: readonly string[]): string[] {
  if (known.length === 0) return [];
  const names = new Set(known.map((plan) => plan.toLowerCase()));
  return [...new Set(records.flatMap(({ plan }) => plan || []))]
    .filter((plan) => !names.has(plan.toLowerCase()))
    .slice(0, MAX_PLAN_HINTS)
    .map(
      (plan) => `No live rule names the plan "${plan}", so it gets the base limits. ${suggest(plan, known)}`,
    );
}
