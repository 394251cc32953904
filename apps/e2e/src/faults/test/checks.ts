// What clients may hold against Weir. Each check gives the offenders, so that a failure shows them.
import type { SentRequest } from './traffic';

export interface Span {
  from: number;
  to: number;
}

export interface Bucket {
  perSecond: number;
  burst: number;
}

export const LEASE_MS = 100;

export const admitted = (exchanges: SentRequest[]) => exchanges.filter(({ status }) => status === 200);

/** Short enough for a failure's message. */
export function tally(exchanges: SentRequest[]): Record<string, number> {
  const counts = {};
  for (const { method, flow, status } of exchanges) {
    const kind = `${method} ${flow}: ${status}`;
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  return counts;
}

export const touches = ({ sentAt, endedAt }: SentRequest, spans: Span[]) =>
  spans.some(({ from, to }) => sentAt <= to && endedAt >= from);

export const within = (exchanges: SentRequest[], { from, to }: Span) =>
  exchanges.filter(({ sentAt, endedAt }) => sentAt >= from && endedAt <= to);

/**
 * The most by which any span admitted more than `burst + rate × (span + lease)`. A request counts only towards spans
 * that hold both its sending and its answer, so a slow machine can't make a right limiter look wrong.
 */
export function excess(exchanges: SentRequest[], { perSecond, burst }: Bucket): number {
  const passed = admitted(exchanges).sort((a, b) => a.endedAt - b.endedAt);
  let most = 0;
  for (const { sentAt: from } of passed) {
    let count = 0;
    for (const { sentAt, endedAt } of passed) {
      if (sentAt < from) continue;
      most = Math.max(most, ++count - burst - (perSecond * (endedAt - from + LEASE_MS)) / 1000);
    }
  }
  return most;
}

const limitHeaders = {
  ratelimit: /^"\w+";r=\d+;t=\d+$/,
  'ratelimit-policy': /^"\w+";q=\d+;w=\d+$/,
  'x-ratelimit-limit': /^\d+$/,
  'x-ratelimit-remaining': /^\d+$/,
  'x-ratelimit-reset': /^\d+$/,
};
const retryAfter = { 'retry-after': /^[1-9]\d*$/ };
const headersByStatus = { 200: limitHeaders, 429: { ...limitHeaders, ...retryAfter }, 503: retryAfter };

/** Answers with a header that is missing, or is no number where one belongs. */
export const malformed = (exchanges: SentRequest[]) =>
  exchanges.filter(({ status, headers }) =>
    Object.entries<RegExp>(headersByStatus[status] ?? {}).some(
      ([name, shape]) => !shape.test(String(headers[name])),
    ),
  );

/** Requests that reached the upstream though refused, never though admitted, or twice though POSTs. */
export const misdelivered = (exchanges: SentRequest[], arrivals: Map<string, number>) =>
  exchanges.filter(({ id, method, status }) => {
    const times = arrivals.get(id) ?? 0;
    if (method === 'POST' && times > 1) return true;
    return status === 200 ? times === 0 : method === 'POST' && times > 0 && [429, 503].includes(+status);
  });
