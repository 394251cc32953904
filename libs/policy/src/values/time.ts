import { z } from 'zod';
import { quote, type Parsed } from './parsed';

export const timeUnits = [
  { name: 'day', ms: 86_400_000, spelling: /^(d|days?)$/ },
  { name: 'hour', ms: 3_600_000, spelling: /^(h|hrs?|hours?)$/ },
  { name: 'minute', ms: 60_000, spelling: /^(m|mins?|minutes?)$/ },
  { name: 'second', ms: 1000, spelling: /^(s|secs?|seconds?)$/ },
  { name: 'millisecond', ms: 1, spelling: /^(ms|msecs?|milliseconds?)$/ },
] as const;

export function unitMs(word: string): number | undefined {
  return timeUnits.find(({ spelling }) => spelling.test(word))?.ms;
}

const spanPattern = /^(\d{1,9}(?:\.\d{1,2})?)\s*([a-z]+)\s*$/;

function spanMs(text: string): number {
  const [, count, unit = ''] = spanPattern.exec(text) ?? [];
  return Number(count) * (/^(w|weeks?)$/.test(unit) ? 7 * timeUnits[0].ms : (unitMs(unit) ?? NaN));
}

/** Milliseconds of a span such as `500ms`, `1.5 s`, `2 hours` or `1h30m`. */
export function parseDuration(text: string): Parsed<number> {
  const spans = text
    .trim()
    .toLowerCase()
    .split(/(?<=[a-z] ?)(?=\d)/);
  const ms = spans.reduce((sum, span) => sum + spanMs(span), 0);
  if (!Number.isNaN(ms)) return { value: Math.round(ms) };
  return { problem: `${quote(text)} is not a duration. Write a number and a unit, such as 500ms, 5s or 2h.` };
}

const isoMoment = z.iso.datetime({ offset: true });
const momentPattern = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/;

/** Epoch milliseconds of an ISO 8601 time. A date alone is its first moment in UTC. */
export function parseMoment(text: string): Parsed<number> {
  const [, date, time, seconds = ':00', zone] = momentPattern.exec(text.trim().toUpperCase()) ?? [];
  if (time && !zone) {
    return {
      problem: `${quote(text)} names no time zone. End it with Z for UTC, or an offset such as +02:00.`,
    };
  }
  const offset = (zone ?? 'Z').replace('UTC', 'Z').replace(/(\d\d)(\d\d)$/, '$1:$2');
  const iso = `${date}T${time ?? '00:00'}${seconds}${offset}`;
  if (isoMoment.safeParse(iso).success) return { value: Date.parse(iso) };
  return { problem: `${quote(text)} is not a date. Write it year first, such as 2030-01-31T00:00:00Z.` };
}
