import type { SampledRequest, SampleSummary } from '@weir/contracts';
import { CallerCache, type Rule } from '@weir/policy';
import type { Destination } from '../simulation/simulation';
import { counted, roughSpan } from '../wording';
import { rankOf } from './rank';

/** With fewer requests than this, a share of them would be a guess. */
export const MIN_REQUESTS = 100;
/** The same for callers, where only some were drawn. */
const MIN_DRAWN_CALLERS = 20;

const CALLER_KINDS = ['apiKey', 'user', 'ip'] as const;
export type CallerKind = (typeof CALLER_KINDS)[number];

export interface SampleEntry extends Destination {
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

/** The requests of the callers of one kind that were drawn, so that each one's sequence is whole. */
export interface Draw {
  entries: readonly SampleEntry[];
  spanMs: number;
  summary: SampleSummary;
}

/** The kinds of caller whose whole sequences give this rule whole counts. */
export function kindsOf({ by }: Rule): CallerKind[] {
  return CALLER_KINDS.filter((kind) => by.some((source) => source.kind === kind));
}

export function commonestKind(rules: readonly Rule[]): CallerKind {
  const votes = (kind: CallerKind): number => rules.filter((rule) => kindsOf(rule).includes(kind)).length;
  return CALLER_KINDS.reduce<CallerKind>((best, kind) => (votes(kind) > votes(best) ? kind : best), 'ip');
}

export function draw({ entries: all, floor }: Sample, kind: CallerKind): Draw {
  const addresses = new CallerCache();
  const callers = new Set<string>();
  const entries = all.filter(({ request: { ip, user, key } }) => {
    const value = kind === 'ip' ? undefined : kind === 'user' ? user : key;
    // As in the engine, the address stands in for a missing value.
    const caller = value === undefined ? addresses.byAddress(ip ?? '')?.name : `${kind}:${value}`;
    const isDrawn = floor === 0 || (caller !== undefined && rankOf(caller) >= floor);
    if (isDrawn && caller !== undefined) callers.add(caller);
    return isDrawn;
  });
  const [fromMs, toMs] = [entries[0]?.request.atMs, entries.at(-1)?.request.atMs];
  const moment = (ms: number | undefined): string | null =>
    ms === undefined ? null : new Date(ms).toISOString();
  return {
    entries,
    spanMs: (toMs ?? 0) - (fromMs ?? 0),
    summary: {
      requests: entries.length,
      callers: callers.size,
      oneCallerIn: 2 ** floor,
      from: moment(fromMs),
      to: moment(toMs),
    },
  };
}

/** Why nothing can be concluded from a draw, if that is so. */
export function shortfallOf({ summary: { requests, callers, oneCallerIn } }: Draw): string | undefined {
  if (oneCallerIn > 1 && (callers < MIN_DRAWN_CALLERS || requests < MIN_REQUESTS)) {
    return (
      `Not enough data: its callers are so busy that only ${counted(callers, 'whole sequence')} fit in the sample, ` +
      `and it takes ${MIN_DRAWN_CALLERS}. Replay an access log instead.`
    );
  }
  if (requests >= MIN_REQUESTS) return undefined;
  return `Not enough data: ${counted(requests, 'request')} in the sample of recent traffic, and it takes ${MIN_REQUESTS}.`;
}

/** Whether so few callers were drawn that no rule could be judged. */
export function isTooThin(sample: Sample): boolean {
  return sample.floor > 0 && CALLER_KINDS.every((kind) => shortfallOf(draw(sample, kind)));
}

export function describeDraw({ summary: { requests, callers, oneCallerIn }, spanMs }: Draw): string {
  const share =
    oneCallerIn === 1 ? 'all that were recorded' : `1 caller in ${oneCallerIn.toLocaleString('en')}`;
  return `${counted(requests, 'request')} of ${counted(callers, 'caller')} over ${roughSpan(spanMs)} (${share})`;
}
