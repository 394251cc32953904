import type { CallerSource, Override, Rate, Rule, RuleMatch } from '../service-policy';
import { shortFingerprint } from '../values/secrets';
import { timeUnits } from '../values/time';

const numbers = new Intl.NumberFormat('en-US');
const maxNamed = 5;

export function describeAmount(amount: number): string {
  return numbers.format(amount);
}

/** "5 seconds", "1 hour". */
export function describeDuration(ms: number): string {
  const unit = timeUnits.find((candidate) => ms >= candidate.ms && ms % candidate.ms === 0) ?? timeUnits[3];
  return `${describeAmount(ms / unit.ms)} ${unit.name}${ms === unit.ms ? '' : 's'}`;
}

/** "a minute", "every 5 minutes". */
export function describeWindow({ windowMs, calendarMonth }: Rate): string {
  if (calendarMonth) return 'a calendar month';
  const unit = timeUnits.find(({ ms }) => ms === windowMs)?.name;
  if (!unit) return `every ${describeDuration(windowMs)}`;
  return unit === 'hour' ? 'an hour' : `a ${unit}`;
}

/** "60 a minute, up to 10 at once"; with a unit, "9,000 tokens a day". */
export function describeRate(rate: Rate, unit?: string): string {
  if (rate.amount === 0) return 'blocked';
  const pace = [describeAmount(rate.amount), unit, describeWindow(rate)].filter(Boolean).join(' ');
  return rate.burst === rate.amount ? pace : `${pace}, up to ${describeAmount(rate.burst)} at once`;
}

export function describeLimits(limits: readonly Rate[], unit?: string): string {
  return limits.map((rate) => describeRate(rate, unit)).join(', and ') || 'unlimited';
}

function nounOf(source: CallerSource): string {
  if (source.kind === 'header') return `${source.name} header`;
  if ('name' in source) return source.name;
  return source.kind === 'ip' ? 'address' : source.kind === 'apiKey' ? 'API key' : source.kind;
}

/** "each user and shop", "everybody together". */
export function describeBy(by: readonly CallerSource[]): string {
  const nouns = by.filter(({ kind }) => kind !== 'all').map(nounOf);
  return nouns.length === 0 ? 'everybody together' : `each ${nouns.join(' and ')}`;
}

/** "each user: 60 a minute, up to 10 at once". */
export function describeRule(rule: Pick<Rule, 'by' | 'limits' | 'unit'>): string {
  return `${describeBy(rule.by)}: ${describeLimits(rule.limits, rule.unit)}`;
}

/** The first few of what may be thousands. */
function describeList(items: readonly string[], most: number): string {
  const named = shortFingerprint(items.slice(0, most).join(', '));
  return items.length > most ? `${named} and ${describeAmount(items.length - most)} more` : named;
}

/** "POST /v1/orders", "every request except /health". */
export function describeMatch(
  { methods, path, except, headers, attributes }: RuleMatch,
  most = maxNamed,
): string {
  const conditions = [...Object.entries(headers), ...Object.entries(attributes)].map(
    ([name, value]) => `${name}: ${value}`,
  );
  return [
    methods ? `${methods.join(', ')} ${path ?? 'on any path'}` : (path ?? 'every request'),
    except.length > 0 && `except ${describeList(except, most)}`,
    conditions.length > 0 && `with ${describeList(conditions, most)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Whom an override fits: "alice, bob in eu until 2030-01-01 00:00 UTC". */
export function describeAudience({ callers, plans, locations, untilMs }: Override, most = maxNamed): string {
  return [
    callers ? describeList(callers, most) : 'everybody',
    plans && `on plan ${describeList(plans, most)}`,
    locations && `in ${describeList(locations, most)}`,
    untilMs !== undefined && `until ${describeMoment(untilMs)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeMoment(epochMs: number): string {
  return new Date(epochMs)
    .toISOString()
    .replace('T', ' ')
    .replace(/(:00)?\.\d+Z$/, ' UTC');
}
