// The engine's trace of a request, in words.
import type { CountExplanation, Explanation, RuleExplanation } from '@weir/contracts';
import type { RequestTrace, TracedCount, TracedRule } from '@weir/engine';
import {
  describeAmount,
  describeLimits,
  describeRuleFields,
  formatCaller,
  KnownSegments,
  readingsFor,
  type Mismatch,
  type Rule,
  type ServicePolicy,
} from '@weir/policy';
import type { ChosenService } from './routing';

interface Circumstances {
  policies: readonly ServicePolicy[];
  bodyProblem: Explanation['bodyProblem'];
  /** A rule would read a body, and the example has none. */
  lacksBody: boolean;
}

export function explanationOf(
  { service, notRouted }: ChosenService,
  trace: RequestTrace,
  { policies, bodyProblem, lacksBody }: Circumstances,
): Explanation {
  const known = new KnownSegments([service.config.policy, ...policies]);
  const { identity, blocked, exempt, upstreams } = trace;
  const lacksUpstream = upstreams.length === 0;
  return {
    service: service.config.policy.service,
    notRouted:
      notRouted ?? (lacksUpstream ? 'neither the service nor a matching rule names an upstream' : undefined),
    client: identity.address().name,
    blocked,
    exempt,
    bodyProblem,
    upstreams: [...upstreams],
    rules: trace.rules.map((rule) => ruleExplanationOf(bodyProblem ? { ...rule, counts: [] } : rule, known)),
    notes: [...rolloutNotes(service), ...notesOn(trace, lacksBody)],
  };
}

function ruleExplanationOf(
  { rule: { rule, owner }, mismatch, counts, cost }: TracedRule,
  known: KnownSegments,
): RuleExplanation {
  const isUsual = cost === (rule.unit === undefined ? 1 : 0);
  return {
    name: rule.name,
    owner,
    mode: rule.mode,
    matches: !mismatch,
    reason: mismatch && reasonFor(mismatch, rule),
    terms: describeRuleFields(rule),
    pays: isUsual || counts.length === 0 ? undefined : `${describeAmount(cost)} ${rule.unit ?? 'requests'}`,
    counts: counts.map((count) =>
      countExplanationOf({ ...count, caller: known.displayName(count.caller) }, rule),
    ),
  };
}

function countExplanationOf(
  { caller, isFallback, override: index }: TracedCount,
  rule: Rule,
): CountExplanation {
  const override = rule.overrides[index];
  const rates = override?.limits ?? rule.limits;
  return {
    caller,
    shownAs: formatCaller(caller),
    fallback: isFallback,
    override: override && (override.name ?? String(index + 1)),
    limit: describeLimits(override ?? rule, rule.unit),
    rates,
    concurrent: (override ?? rule).concurrent,
  };
}

function reasonFor(mismatch: Mismatch, { match }: Rule): string {
  switch (mismatch.on) {
    case 'path':
      return `the path doesn't fit ${match.path}`;
    case 'method':
      return `the method isn't ${match.methods?.join(' or ')}`;
    case 'except':
      return 'the path is one of its exceptions';
    case 'header':
    case 'attribute': {
      const expected = (mismatch.on === 'header' ? match.headers : match.attributes)[mismatch.name] ?? '';
      return `the ${mismatch.on} ${mismatch.name} isn't ${formatCaller(expected)}`;
    }
  }
}

function rolloutNotes({ rollout, config }: ChosenService['service']): string[] {
  if (!rollout) return [];
  return [
    `Version ${rollout.staged.config.version} is being rolled out to ${rollout.percent}% of callers. This caller gets version ${config.version}.`,
  ];
}

function notesOn({ identity, isPreflight }: RequestTrace, lacksBody: boolean): string[] {
  const { user: source } = identity.policy;
  const [plan, account] = [identity.plan('either'), identity.account()];
  const notes = [
    source &&
      identity.user() &&
      ('header' in source
        ? `${source.header} is believed here; a data plane believes it only from WEIR_TRUSTED_PROXIES.`
        : 'The token is taken at its word here; a data plane verifies it first.'),
    identity.apiKey() &&
      !identity.countedKey() &&
      'The key has no caller record here, so under unknownKeys: anonymous it counts as no key.',
    lacksBody && 'A rule would read the body, and this request has none.',
    plan && `The caller is on the plan ${plan}.`,
    account && `The caller belongs to ${formatCaller(account.name)}.`,
    isPreflight && 'This is a CORS preflight. Preflights are counted apart.',
    readingsFor(identity.request).length > 1 &&
      'Servers disagree on what this path means. A rule applies if it fits any of the readings.',
  ];
  return notes.filter((note): note is string => Boolean(note));
}
