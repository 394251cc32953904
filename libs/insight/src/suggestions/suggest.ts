import type { Suggestion, Suggestions } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { checkDocument, type QuotaDocument, type Rule, type ServicePolicy } from '@weir/policy';
import { forEachCounted } from '../counted';
import { SampleCoverage } from '../sample/sample-coverage';
import {
  commonestKind,
  describeSubsample,
  subsample,
  MIN_REQUESTS,
  kindsOf,
  whyTooSmall,
  type Subsample,
  type Sample,
} from '../sample/sample';
import { Yielder } from '../simulation/yielder';
import { Simulation } from '../simulation/simulation';
import { counted, roughSpan } from '../wording';
import { MIN_CALLERS, RuleAdvisor, type Advice } from './rule-advice';
import type { Sequence } from './sequences';

/** Few, since each suggestion carries a whole document. */
const MAX_SUGGESTIONS = 12;

export interface SuggestionInput {
  version: number;
  document: QuotaDocument;
  policy: ServicePolicy;
  /** That policy, and the other related live documents. */
  live: readonly ServicePolicy[];
  sample: Sample;
  records?: readonly CallerRecord[];
  /** Counts of all traffic since the version went live, and not only of the sample. */
  usage: { requests: number; spanMs: number; rulesMet: ReadonlySet<string> };
}

interface RuleCallers {
  /** By location and caller. */
  sequences: Map<string, Sequence>;
  refusedUnderOverrides: Set<string>;
}

export async function suggest(input: SuggestionInput): Promise<Suggestions> {
  const { document, policy, sample, live } = input;
  const coverage = new SampleCoverage(sample, live);
  const yielder = new Yielder();
  const mainKind = commonestKind(policy.rules);
  const main = subsample(sample, mainKind);
  const byKind = new Map<string, { sampled: Subsample; callers: Map<Rule, RuleCallers> }>();
  const items: Suggestion[] = [];

  for (const [index, rule] of policy.rules.entries()) {
    if (items.length >= MAX_SUGGESTIONS) break;
    const kind = sample.floor === 0 ? mainKind : (kindsOf(rule)[0] ?? mainKind);
    if (!byKind.has(kind)) {
      const sampled = kind === mainKind ? main : subsample(sample, kind);
      byKind.set(kind, { sampled, callers: await callersIn(sampled, input, yielder) });
    }
    const { sampled, callers } = byKind.get(kind)!;
    const seen = callers.get(rule);
    const sequences = [...(seen?.sequences.values() ?? [])];
    const advice = seen ? [] : unusedAdvice(rule, input);
    const isEnough =
      !whyTooSmall(sampled) && sequences.reduce((sum, { length }) => sum + length, 0) >= MIN_REQUESTS;
    if (seen && isEnough && !coverage.whyUnjudged(rule, policy, kind)) {
      const refusedUnderOverrides = seen.refusedUnderOverrides.size;
      const traffic = {
        document: document.rules[index]!,
        rule,
        sequences,
        refusedUnderOverrides,
        spanMs: sampled.spanMs,
      };
      advice.push(...(await new RuleAdvisor(traffic, yielder).advise()));
    }
    items.push(...advice.flatMap((each) => suggestionOf(each, index, input)));
    await yielder.pause();
  }
  const tooSmall = whyTooSmall(main);
  // A rule may count by something that the summary doesn't, such as a path parameter.
  const hasEnoughCallers = [...byKind.values()].some(({ callers }) =>
    [...callers.values()].some(({ sequences }) => sequences.size >= MIN_CALLERS),
  );
  const tooFew =
    !hasEnoughCallers && main.summary.callers < MIN_CALLERS
      ? ` It takes ${MIN_CALLERS} callers to suggest a limit.`
      : '';
  return {
    enoughData: !tooSmall,
    summary: tooSmall ?? `From ${describeSubsample(main)}.${tooFew}`,
    sample: main.summary,
    items,
  };
}

/** Whom each rule counted, as the engine finds it. */
async function callersIn(
  { entries }: Subsample,
  { live, records }: SuggestionInput,
  yielder: Yielder,
): Promise<Map<Rule, RuleCallers>> {
  const simulation = new Simulation({ policies: live, records, isSample: true });
  const byRule = new Map<Rule, RuleCallers>();
  for (const entry of entries) {
    const decision = (await simulation.decide(entry.request, entry))?.decision;
    forEachCounted(decision ? [...decision.limits, ...decision.shadowLimits] : [], (status, refused) => {
      const {
        rule: { rule },
        rate,
      } = status.active;
      if (!byRule.has(rule)) byRule.set(rule, { sequences: new Map(), refusedUnderOverrides: new Set() });
      const { sequences, refusedUnderOverrides } = byRule.get(rule)!;
      // Preflights are counted apart, which their limit's scope shows.
      const count = JSON.stringify([entry.location, status.limit.spec.scope, status.caller]);
      if (rule.limits.includes(rate)) {
        if (!sequences.has(count)) sequences.set(count, []);
        sequences.get(count)!.push({ atMs: entry.request.atMs, cost: status.cost });
      } else if (refused) refusedUnderOverrides.add(count);
    });
    await yielder.pause();
  }
  return byRule;
}

function unusedAdvice({ name, limits, upstreams }: Rule, { usage }: SuggestionInput): Advice[] {
  // A rule that blocks is meant to match little, and one with an upstream also routes.
  const hasOtherUse = upstreams.length > 0 || limits.some(({ amount }) => amount === 0);
  if (hasOtherUse || usage.requests < MIN_REQUESTS || usage.rulesMet.has(name)) return [];
  const evidence = [
    `None of the ${counted(usage.requests, 'request')} in the last ${roughSpan(usage.spanMs)} met it.`,
    'Check its match for a slip first. A rule for a route that is seldom called may be worth keeping.',
  ];
  return [
    { kind: 'unused', title: `Remove ${name}, which nothing matches`, evidence, replacement: undefined },
  ];
}

/** None where the document would not be valid, as with a burst that takes over 31 days to refill. */
function suggestionOf(
  { replacement, ...advice }: Advice,
  index: number,
  input: SuggestionInput,
): Suggestion[] {
  const { document, version } = input;
  const rules = document.rules.toSpliced(index, 1, ...(replacement ? [replacement] : []));
  const config = JSON.parse(JSON.stringify({ ...document, rules })) as QuotaDocument;
  if (checkDocument(config).problems.length > 0) return [];
  const message = `${advice.title}. ${advice.evidence[0]}`;
  return [
    { ...advice, rule: document.rules[index]!.name, proposal: { config, message, baseVersion: version } },
  ];
}
