import type { SampleSummary } from '@weir/contracts';
import type { Rule } from '@weir/policy';
import type { SimulatedDecision } from '../simulation/simulation';

/** Counts callers as rules tell them apart: one address may hold many path parameters or header values. */
export class CallerCensus {
  private readonly byRule = new Map<Rule, Set<string>>();

  add(decided: SimulatedDecision | undefined): void {
    if (!decided) return;
    for (const { active, caller } of [...decided.decision.limits, ...decided.decision.shadowLimits]) {
      const { rule } = active.rule;
      if (rule.by.some(({ kind }) => kind === 'upstream')) continue;
      this.byRule.set(rule, (this.byRule.get(rule) ?? new Set<string>()).add(caller));
    }
  }

  /** The summary, with the callers of the rule that finds the most. */
  amend(summary: SampleSummary): SampleSummary {
    const callers = [...this.byRule.values()].reduce(
      (most, { size }) => Math.max(most, size),
      summary.callers,
    );
    return { ...summary, callers };
  }
}
