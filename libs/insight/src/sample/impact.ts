import type { Comparison, Impact } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { CallerCache, describeDuration, type Rule, type ServicePolicy } from '@weir/policy';
import { isDeepStrictEqual } from 'node:util';
import { Yielder } from '../simulation/yielder';
import { ComparisonBuilder } from '../simulation/comparison-builder';
import { counted, percent, roughSpan } from '../wording';
import { SampleCoverage } from './sample-coverage';
import {
  commonestKind,
  subsample,
  whyTooSmall,
  type SampledKind,
  type Subsample,
  type Sample,
} from './sample';

interface ImpactInput {
  proposed: ServicePolicy;
  /** The related live documents: its own, its shared quotas and, for a shared quota, its services. */
  live: readonly ServicePolicy[];
  sample: Sample;
  records?: readonly CallerRecord[];
}

const MAX_LISTED_CALLERS = 100;
const DIGEST = /(?:sha256:|#)[0-9a-f]{64}/g;

export async function estimateImpact(input: ImpactInput): Promise<Omit<Impact, 'version' | 'liveVersion'>> {
  const { proposed, live, sample, records } = input;
  const before = live.find(({ service }) => service === proposed.service);
  const changed = changedRules(before?.rules ?? [], proposed.rules);
  const compared = changed.length > 0 ? changed : proposed.rules;
  const kind = commonestKind(compared);
  const sampled = subsample(sample, kind);
  const { unjudged, without } = findUnjudged(input, kind);
  const answer = { sample: sampled.summary, unjudged };

  const nothingJudged =
    unjudged.length > 0 && compared.every(({ name }) => unjudged.some(({ rule }) => rule === name));
  const tooSmall =
    whyTooSmall(sampled) ??
    (nothingJudged ? 'Not enough data: the sample can judge none of the rules that change.' : undefined);
  if (tooSmall) return { ...answer, enoughData: false, summary: tooSmall, result: null };

  const after = [...live.filter((policy) => policy !== before), proposed];
  const builder = new ComparisonBuilder(
    { policies: after.map(without), records, isSample: true },
    { policies: live.map(without), records, isSample: true },
  );
  const yielder = new Yielder();
  for (const entry of sampled.entries) {
    const { request } = entry;
    const decided = await builder.subject.simulation.decide(request, entry);
    builder.add(request.atMs, decided, await builder.against?.simulation.decide(request, entry));
    await yielder.pause();
  }
  const result = builder.build(notesOn(input, changed, sampled));
  const lists = [result, result.against, result.newlyAffected].flatMap((list) =>
    list ? [list.callers] : [],
  );
  for (const list of lists) list.splice(MAX_LISTED_CALLERS);
  restoreDigests(lists.flat(), sampled);
  const leftOut = unjudged.length > 0 ? ` This leaves out ${counted(unjudged.length, 'rule')}.` : '';
  return { ...answer, enoughData: true, summary: summarise(result, sampled) + leftOut, result };
}

/** The engine hashes a sampled user or header that is a digest already. This puts the sample's digest back. */
function restoreDigests(rows: Comparison['callers'], { entries }: Subsample): void {
  const values = entries.flatMap(({ request: { user, headers = [] } }) => [
    user,
    ...headers.map(([, value]) => value),
  ]);
  const callers = new CallerCache();
  const originals = new Map<string, string>();
  for (const value of new Set(values)) {
    if (!value?.match(DIGEST)) continue;
    for (const isSecret of [true, false]) originals.set(callers.byValue('', value, isSecret).name, value);
  }
  for (const row of rows)
    row.caller = row.caller.replace(DIGEST, (digest) => originals.get(digest) ?? digest);
}

/** The rules that differ. A changed rule is listed in its old form and its new one. */
function changedRules(before: readonly Rule[], after: readonly Rule[]): Rule[] {
  const missingFrom = (rules: readonly Rule[]): ((rule: Rule) => boolean) => {
    const byName = new Map(rules.map((rule) => [rule.name, rule]));
    return (rule) => !isDeepStrictEqual(byName.get(rule.name), rule);
  };
  return [...after.filter(missingFrom(before)), ...before.filter(missingFrom(after))];
}

/** A rule that can't be judged in one version is left out of both, or its absence would pass for a change. */
function findUnjudged(
  { proposed, live, sample }: ImpactInput,
  kind: SampledKind,
): { unjudged: Impact['unjudged']; without: (policy: ServicePolicy) => ServicePolicy } {
  const coverage = new SampleCoverage(sample, live);
  const nameOf = ({ service }: ServicePolicy, { name }: Rule): string =>
    service === proposed.service ? name : `${service}/${name}`;
  const reasons = new Map<string, string>();
  for (const policy of [...live, proposed]) {
    for (const rule of policy.rules) {
      const reason = coverage.whyUnjudged(rule, policy, kind);
      if (reason) reasons.set(nameOf(policy, rule), reason);
    }
  }
  return {
    unjudged: [...reasons].map(([rule, reason]) => ({ rule, reason })),
    without: (policy) => ({
      ...policy,
      rules: policy.rules.filter((rule) => !reasons.has(nameOf(policy, rule))),
    }),
  };
}

function notesOn(
  { proposed, live, sample }: ImpactInput,
  changed: readonly Rule[],
  { spanMs, summary }: Subsample,
): string[] {
  const before = live.find(({ service }) => service === proposed.service);
  const longestMs = changed
    .flatMap(({ limits }) => limits)
    .reduce((most, { windowMs }) => Math.max(most, windowMs), 0);
  const isRerouted =
    before && !isDeepStrictEqual([before.hosts, before.pathPrefix], [proposed.hosts, proposed.pathPrefix]);
  const notes = [
    longestMs > spanMs &&
      `A changed limit counts over ${describeDuration(longestMs)} and the sample covers ${roughSpan(spanMs)}, so more may be refused.`,
    isRerouted &&
      'The hosts or the path prefix change. The sample holds the requests that the live version takes.',
    sample.omitsFlood && 'A time with too many requests to record is left out, so more may be refused.',
    summary.oneCallerIn > 1 &&
      'Only a share of the callers is sampled, and the very busiest are the likeliest to be missing.',
  ];
  return notes.filter((note) => typeof note === 'string');
}

function summarise(
  { requests, refused, against, newlyAffected }: Comparison,
  { spanMs, summary }: Subsample,
): string {
  const [now, before] = [percent(refused, requests), percent(against?.refused ?? 0, requests)];
  const change = refused === against?.refused ? ', as the live version does' : ` instead of ${before}`;
  const count = newlyAffected?.count ?? 0;
  const who = `${count === 0 ? 'No caller' : counted(count, 'caller')}${summary.oneCallerIn > 1 ? ' in the sample' : ''}`;
  return (
    `Over ${roughSpan(spanMs)} of recent traffic this would have refused ${now} of requests${change}. ` +
    `${who} ${count > 1 ? 'are' : 'is'} newly affected.`
  );
}
