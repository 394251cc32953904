import type { Suggestion, Suggestions } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { checkDocument, type QuotaDocument, type Rule, type ServicePolicy } from '@weir/policy';
import { forEachCounted } from '../counted';
import { BlindSpots } from '../sample/blind-spots';
import {
  commonestKind,
  describeDraw,
  draw,
  MIN_REQUESTS,
  kindsOf,
  shortfallOf,
  type Draw,
  type Sample,
} from '../sample/sample';
import { Yielder } from '../simulation/yielder';
import { Simulation } from '../simulation/simulation';
import { counted, roughSpan } from '../wording';
import { MIN_CALLERS, RuleAdviser, type Advice } from './rule-advice';
import type { Sequence } from './sequences';

/** Each carries a whole document. */
const MAX_SUGGESTIONS = 12;

export interface SuggestionQuestion {
  version: number;
  document: QuotaDocument;
  policy: ServicePolicy;
  /** That policy, and the other live documents that bear on it. */
  live: readonly ServicePolicy[];
  sample: Sample;
  records?: readonly CallerRecord[];
  /** Of all traffic since the version went live, not of the sample. */
  usage: { requests: number; spanMs: number; rulesMet: ReadonlySet<string> };
}

interface Callers {
  /** By location and caller. */
  sequences: Map<string, Sequence>;
  refusedUnderOverrides: Set<string>;
}

export async function suggest(question: SuggestionQuestion): Promise<Suggestions> {
  const { document, policy, sample, live } = question;
  const blindSpots = new BlindSpots(sample, live);
  const yielder = new Yielder();
  const mainKind = commonestKind(policy.rules);
  const main = draw(sample, mainKind);
  const studies = new Map<string, { drawn: Draw; callers: Map<Rule, Callers> }>();
  const items: Suggestion[] = [];

  for (const [index, rule] of policy.rules.entries()) {
    if (items.length >= MAX_SUGGESTIONS) break;
    const kind = sample.floor === 0 ? mainKind : (kindsOf(rule)[0] ?? mainKind);
    if (!studies.has(kind)) {
      const drawn = kind === mainKind ? main : draw(sample, kind);
      studies.set(kind, { drawn, callers: await callersIn(drawn, question, yielder) });
    }
    const { drawn, callers } = studies.get(kind)!;
    const seen = callers.get(rule);
    const sequences = [...(seen?.sequences.values() ?? [])];
    const advice = seen ? [] : unusedAdvice(rule, question);
    const isEnough =
      !shortfallOf(drawn) && sequences.reduce((sum, { length }) => sum + length, 0) >= MIN_REQUESTS;
    if (seen && isEnough && !blindSpots.reasonFor(rule, policy, kind)) {
      const refusedUnderOverrides = seen.refusedUnderOverrides.size;
      const traffic = {
        document: document.rules[index]!,
        rule,
        sequences,
        refusedUnderOverrides,
        spanMs: drawn.spanMs,
      };
      advice.push(...(await new RuleAdviser(traffic, yielder).advise()));
    }
    items.push(...advice.flatMap((each) => suggestionOf(each, index, question)));
    await yielder.pause();
  }
  const shortfall = shortfallOf(main);
  const tooFew =
    main.summary.callers < MIN_CALLERS ? ` It takes ${MIN_CALLERS} callers to suggest a limit.` : '';
  return {
    enoughData: !shortfall,
    summary: shortfall ?? `From ${describeDraw(main)}.${tooFew}`,
    sample: main.summary,
    items,
  };
}

/** Whom each rule counted, as the engine finds it. */
async function callersIn(
  { entries }: Draw,
  { live, records }: SuggestionQuestion,
  yielder: Yielder,
): Promise<Map<Rule, Callers>> {
  const simulation = new Simulation({ policies: live, records, isSample: true });
  const byRule = new Map<Rule, Callers>();
  for (const entry of entries) {
    const decision = (await simulation.rule(entry.request, entry))?.decision;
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

function unusedAdvice({ name, limits, upstreams }: Rule, { usage }: SuggestionQuestion): Advice[] {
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
  question: SuggestionQuestion,
): Suggestion[] {
  const { document, version } = question;
  const rules = document.rules.toSpliced(index, 1, ...(replacement ? [replacement] : []));
  const config = JSON.parse(JSON.stringify({ ...document, rules })) as QuotaDocument;
  if (checkDocument(config).problems.length > 0) return [];
  const message = `${advice.title}. ${advice.evidence[0]}`;
  return [
    { ...advice, rule: document.rules[index]!.name, proposal: { config, message, baseVersion: version } },
  ];
}
