import type { Comparison, Outlook } from '@weir/contracts';
import { describeAudience, describeDuration, type Rate, type Rule, type ServicePolicy } from '@weir/policy';
import { isDeepStrictEqual } from 'node:util';
import { ratesOf } from '../rates';
import { counted, percent, roughSpan } from '../wording';
import type { Sample, Subsample } from './sample';

/** A shorter sample may have caught a quiet moment. */
const SHORT_SAMPLE_MS = 60_000;

export function summarise(
  result: Comparison,
  outlook: Outlook | null,
  { spanMs, summary }: Subsample,
): string {
  const callers = (count: number): string =>
    `${count === 0 ? 'No caller' : counted(count, 'caller')}${summary.oneCallerIn > 1 ? ' in the sample' : ''}`;
  const share = (refused: number, refusedByLive: number): string =>
    `${percent(refused, result.requests)} of requests` +
    (refused === refusedByLive
      ? ', as the live version does'
      : ` instead of ${percent(refusedByLive, result.requests)}`);
  const affected = result.newlyAffected?.count ?? 0;
  const past = `Over ${roughSpan(spanMs)} of recent traffic this would have refused ${share(result.refused, result.against?.refused ?? 0)}.`;
  if (!outlook) return `${past} ${callers(affected)} ${affected > 1 ? 'are' : 'is'} newly affected.`;
  const { refused, refusedAgainst, usedUp } = outlook;
  const sentences = [
    past,
    `On top of what callers have used by now, the same traffic again would see it refuse ${share(refused, refusedAgainst)}.`,
    usedUp > 0 && `${callers(usedUp)} ${usedUp > 1 ? 'have' : 'has'} already used up a new limit.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** What a sample of this length can't tell about the changed rules. */
export function caveatOn(changed: readonly Rule[], { spanMs }: Subsample): string | undefined {
  const longestMs = changed.flatMap(ratesOf).reduce((most, { windowMs }) => Math.max(most, windowMs), 0);
  const span = roughSpan(spanMs);
  if (longestMs > spanMs) {
    return (
      `A changed rule counts over ${describeDuration(longestMs)}, and the sample covers ${span}. It can't tell who ` +
      'reaches the limit later, nor anything of callers who were silent, so more may be refused.'
    );
  }
  return spanMs < SHORT_SAMPLE_MS
    ? `The sample covers only ${span}, so more may be refused at busier times.`
    : undefined;
}

interface NoteInput {
  before: ServicePolicy | undefined;
  proposed: ServicePolicy;
  /** The proposed rules that change, and that the sample can judge. */
  judged: readonly Rule[];
  /** The proposed limits that a sampled request met. */
  met: ReadonlySet<Rate>;
  sample: Sample;
  unreadCounts: number;
}

export function notesOn({ before, proposed, judged, met, sample, unreadCounts }: NoteInput): string[] {
  const isRerouted =
    before && !isDeepStrictEqual([before.hosts, before.pathPrefix], [proposed.hosts, proposed.pathPrefix]);
  const earlier = new Map(before?.rules.map((rule) => [rule.name, rule]));
  const notes = [
    ...judged
      .flatMap((rule) => unmetParts(rule, earlier.get(rule.name), met))
      .map((part) => `No request in the sample falls under ${part}, so its effect is unknown.`),
    unreadCounts > 0 &&
      `What callers have already used could not be read for ${counted(unreadCounts, 'count')}, so more may be refused.`,
    isRerouted &&
      'The hosts or the path prefix change. The sample holds the requests that the live version takes.',
    sample.omitsFlood && 'A time with too many requests to record is left out, so more may be refused.',
    sample.floor > 0 &&
      'Only a share of the callers is sampled, and the very busiest are the likeliest to be missing.',
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** The changed parts of a rule that no request met, in words. */
function unmetParts(rule: Rule, earlier: Rule | undefined, met: ReadonlySet<Rate>): string[] {
  const isUnmet = (rates: readonly Rate[]): boolean =>
    rates.length > 0 && !rates.some((rate) => met.has(rate));
  if (isUnmet(ratesOf(rule))) return [`the rule ${rule.name}`];
  const [first, ...others] = rule.overrides.filter(
    (override) =>
      isUnmet(override.limits) && !earlier?.overrides.some((each) => isDeepStrictEqual(each, override)),
  );
  const more = others.length > 0 ? ` or ${counted(others.length, 'other changed override')}` : '';
  const parts = [
    isUnmet(rule.limits) &&
      !isDeepStrictEqual(rule.limits, earlier?.limits) &&
      `the base limit of ${rule.name}`,
    first && `the override of ${rule.name} for ${describeAudience(first)}${more}`,
  ];
  return parts.filter((part) => typeof part === 'string');
}
