import type { Rule } from '@weir/policy';
import type { SimulationTotals, RuleCoverage } from '../simulation/totals';
import { usesRecords } from '../uses-records';
import { counted } from '../wording';

interface ReplayFacts {
  /** No time in the log has a fraction of a second. */
  wholeSeconds: boolean;
  hasRecords: boolean;
}

/** Where the log holds too little for a rule's result to be taken as it stands. */
export function notesOnRules({ simulation, coverage }: SimulationTotals, facts: ReplayFacts): string[] {
  const rules = simulation.options.policies.flatMap((policy) => policy.rules);
  return rules.flatMap((rule) =>
    warningsAbout(rule, coverage.get(rule), facts).map((warning) => `Rule ${rule.name} ${warning}.`),
  );
}

function warningsAbout(
  rule: Rule,
  coverage: RuleCoverage | undefined,
  { wholeSeconds, hasRecords }: ReplayFacts,
): string[] {
  if (!coverage) {
    const needed = [...Object.keys(rule.match.headers), ...Object.keys(rule.match.attributes)];
    return needed.length > 0
      ? [`matched nothing: it needs ${needed.join(' and ')}, which the log may not hold`]
      : [];
  }
  const { requests, byAddress, withoutAddress } = coverage;
  const lacking =
    byAddress === requests
      ? 'any of its requests'
      : `${byAddress.toLocaleString('en')} of its ${counted(requests, 'request')}`;
  const warnings = [
    byAddress > 0 &&
      `counts by ${rule.by.map((source) => ('name' in source ? source.name : source.kind)).join(' and ')}, which the log doesn't hold for ${lacking}. Those were counted by address`,
    withoutAddress > 0 &&
      `counted ${counted(withoutAddress, 'request')} as one caller's, since the log holds no address for them`,
    rule.unit !== undefined && `counts ${rule.unit}, which the log doesn't hold`,
    !hasRecords &&
      usesRecords(rule) &&
      "depends on plans or accounts, which the log doesn't hold. A replay in the console has them",
    wholeSeconds &&
      rule.limits.some(({ amount, windowMs, burst }) => burst < (amount * 1000) / windowMs) &&
      "has a burst below one second's worth, and the log's times are whole seconds, so its refusals are overstated",
  ];
  return warnings.filter((warning) => warning !== false);
}
