import type { SampledRequest, SampleSummary } from '@weir/contracts';
import { CallerCache, type Rule } from '@weir/policy';
import type { ServiceLocation } from '../simulation/simulation';
import { counted, roughSpan } from '../wording';
import { rankOf } from './rank';

/** With fewer requests than this, a share of them would be a guess. */
export const MIN_REQUESTS = 100;
/** The same minimum for callers, where only some were sampled. */
const MIN_SAMPLED_CALLERS = 20;

const CALLER_KINDS = ['apiKey', 'user', 'ip'] as const;
export type SampledKind = (typeof CALLER_KINDS)[number];

export interface SampleEntry extends ServiceLocation {
  request: SampledRequest;
}

/** What nodes recorded. */
export interface Sample {
  /** In time order. */
  entries: readonly SampleEntry[];
  /** The lowest rank whose callers were recorded throughout. At 0 it holds every request. */
  floor: number;
  /** It covers only the time before or after a flood. */
  omitsFlood?: boolean;
}

/** The part of a sample that holds all the requests of each of its callers, for one kind of caller. */
export interface Subsample {
  entries: readonly SampleEntry[];
  spanMs: number;
  summary: SampleSummary;
}

/** The kinds of caller for which a subsample holds every request that this rule's counters saw. */
export function kindsOf({ by }: Rule): SampledKind[] {
  return CALLER_KINDS.filter((kind) => by.some((source) => source.kind === kind));
}

export function commonestKind(rules: readonly Rule[]): SampledKind {
  const votes = (kind: SampledKind): number => rules.filter((rule) => kindsOf(rule).includes(kind)).length;
  return CALLER_KINDS.reduce<SampledKind>((best, kind) => (votes(kind) > votes(best) ? kind : best), 'ip');
}

export function subsample({ entries: all, floor }: Sample, kind: SampledKind): Subsample {
  const addresses = new CallerCache();
  const callers = new Set<string>();
  const entries = all.filter(({ request: { ip, user, key } }) => {
    const value = kind === 'ip' ? undefined : kind === 'user' ? user : key;
    // As in the engine, the address stands in for a missing value.
    const caller = value === undefined ? addresses.byAddress(ip ?? '')?.name : `${kind}:${value}`;
    const isSampled = floor === 0 || (caller !== undefined && rankOf(caller) >= floor);
    if (isSampled && caller !== undefined) callers.add(caller);
    return isSampled;
  });
  const [fromMs, toMs] = [entries[0]?.request.atMs, entries.at(-1)?.request.atMs];
  const isoTime = (ms: number | undefined): string | null =>
    ms === undefined ? null : new Date(ms).toISOString();
  return {
    entries,
    spanMs: (toMs ?? 0) - (fromMs ?? 0),
    summary: {
      requests: entries.length,
      callers: callers.size,
      oneCallerIn: 2 ** floor,
      from: isoTime(fromMs),
      to: isoTime(toMs),
    },
  };
}

/** Why nothing can be concluded from a subsample, if that is so. */
export function whyTooSmall({ summary: { requests, callers, oneCallerIn } }: Subsample): string | undefined {
  if (oneCallerIn > 1 && (callers < MIN_SAMPLED_CALLERS || requests < MIN_REQUESTS)) {
    return (
      `Not enough data: its callers are so busy that only ${counted(callers, 'whole sequence')} fit in the sample, ` +
      `and it takes ${MIN_SAMPLED_CALLERS}. Replay an access log instead.`
    );
  }
  if (requests >= MIN_REQUESTS) return undefined;
  return `Not enough data: ${counted(requests, 'request')} in the sample of recent traffic, and it takes ${MIN_REQUESTS}.`;
}

/** Whether so few callers were sampled that no rule could be judged. */
export function hasTooFewCallers(sample: Sample): boolean {
  return sample.floor > 0 && CALLER_KINDS.every((kind) => whyTooSmall(subsample(sample, kind)));
}

export function describeSubsample({
  summary: { requests, callers, oneCallerIn },
  spanMs,
}: Subsample): string {
  const share =
    oneCallerIn === 1 ? 'all that were recorded' : `1 caller in ${oneCallerIn.toLocaleString('en')}`;
  return `${counted(requests, 'request')} of ${counted(callers, 'caller')} over ${roughSpan(spanMs)} (${share})`;
}
