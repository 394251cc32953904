import type { Comparison, Impact } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { CallerCache, describeDuration, type Rule, type ServicePolicy } from '@weir/policy';
import { isDeepStrictEqual } from 'node:util';
import { Yielder } from '../simulation/yielder';
import { Trial } from '../simulation/trial';
import { counted, percent, roughSpan } from '../wording';
import { BlindSpots } from './blind-spots';
import { commonestKind, draw, shortfallOf, type CallerKind, type Draw, type Sample } from './sample';

interface ImpactQuestion {
  proposed: ServicePolicy;
  /** The live documents that bear on it: its own, its shared quotas and, for a shared quota, its services. */
  live: readonly ServicePolicy[];
  sample: Sample;
  records?: readonly CallerRecord[];
}

const MAX_LISTED_CALLERS = 100;
const DIGEST = /(?:sha256:|#)[0-9a-f]{64}/g;

export async function judgeImpact(
  question: ImpactQuestion,
): Promise<Omit<Impact, 'version' | 'liveVersion'>> {
  const { proposed, live, sample, records } = question;
  const before = live.find(({ service }) => service === proposed.service);
  const changed = changedRules(before?.rules ?? [], proposed.rules);
  const inQuestion = changed.length > 0 ? changed : proposed.rules;
  const kind = commonestKind(inQuestion);
  const drawn = draw(sample, kind);
  const { unjudged, without } = findUnjudged(question, kind);
  const answer = { sample: drawn.summary, unjudged };

  const nothingJudged =
    unjudged.length > 0 && inQuestion.every(({ name }) => unjudged.some(({ rule }) => rule === name));
  const shortfall =
    shortfallOf(drawn) ??
    (nothingJudged ? 'Not enough data: the sample can judge none of the rules that change.' : undefined);
  if (shortfall) return { ...answer, enoughData: false, summary: shortfall, result: null };

  const after = [...live.filter((policy) => policy !== before), proposed];
  const trial = new Trial(
    { policies: after.map(without), records, isSample: true },
    { policies: live.map(without), records, isSample: true },
  );
  const yielder = new Yielder();
  for (const entry of drawn.entries) {
    const { request } = entry;
    const ruling = await trial.subject.simulation.rule(request, entry);
    trial.add(request.atMs, ruling, await trial.against?.simulation.rule(request, entry));
    await yielder.pause();
  }
  const result = trial.toComparison(notesOn(question, changed, drawn));
  const lists = [result, result.against, result.newlyAffected].flatMap((list) =>
    list ? [list.callers] : [],
  );
  for (const list of lists) list.splice(MAX_LISTED_CALLERS);
  restoreDigests(lists.flat(), drawn);
  const leftOut = unjudged.length > 0 ? ` This leaves out ${counted(unjudged.length, 'rule')}.` : '';
  return { ...answer, enoughData: true, summary: summarise(result, drawn) + leftOut, result };
}

/** The engine takes a digest in the sample for what a client sent, and names its caller by a digest of that. */
function restoreDigests(rows: Comparison['callers'], { entries }: Draw): void {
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

/** Of a rule that differs, both forms. */
function changedRules(before: readonly Rule[], after: readonly Rule[]): Rule[] {
  const missingFrom = (rules: readonly Rule[]): ((rule: Rule) => boolean) => {
    const byName = new Map(rules.map((rule) => [rule.name, rule]));
    return (rule) => !isDeepStrictEqual(byName.get(rule.name), rule);
  };
  return [...after.filter(missingFrom(before)), ...before.filter(missingFrom(after))];
}

/** A rule that can't be judged in one version is left out of both, or its absence would pass for a change. */
function findUnjudged(
  { proposed, live, sample }: ImpactQuestion,
  kind: CallerKind,
): { unjudged: Impact['unjudged']; without: (policy: ServicePolicy) => ServicePolicy } {
  const blindSpots = new BlindSpots(sample, live);
  const nameOf = ({ service }: ServicePolicy, { name }: Rule): string =>
    service === proposed.service ? name : `${service}/${name}`;
  const reasons = new Map<string, string>();
  for (const policy of [...live, proposed]) {
    for (const rule of policy.rules) {
      const reason = blindSpots.reasonFor(rule, policy, kind);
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
  { proposed, live, sample }: ImpactQuestion,
  changed: readonly Rule[],
  { spanMs, summary }: Draw,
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
  { spanMs, summary }: Draw,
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
