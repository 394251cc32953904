// What is valid, but probably not what its author meant.
import { parsePathPattern, type PathPattern } from '../matching';
import { isUnlimited } from '../values/limit';
import { PatternIndex } from '../values/pattern-index';
import { listOf } from '../values/parsed';
import type { DocumentIssue } from './problem';
import { hasBurst } from './resolve';
import { ruleDefaults, type QuotaDocument, type RuleDocument } from './schema';

const maxUnguardedNamed = 5;

export function* warnings(document: QuotaDocument): Generator<DocumentIssue> {
  if (document.rules.length === 0) {
    yield { path: ['rules'], message: 'There are no rules, so this document limits nothing.' };
  }
  for (const [index, host] of (document.hosts ?? []).entries()) {
    if (/^(\[.*\]|[^:]*):\d+$/.test(host)) {
      yield { path: ['hosts', index], message: 'The port is ignored: a host is the same on every port.' };
    }
  }
  const prefix = parsePathPattern(document.pathPrefix ?? '/');
  for (const [index, rule] of document.rules.entries()) {
    for (const { path, message } of ruleWarnings(rule, prefix)) {
      yield { path: ['rules', index, ...path], message };
    }
  }
  yield* unguardedKeys(document.rules, prefix);
}

/** One remedy mends them all, so past the first few they share a warning. */
function unguardedKeys(rules: RuleDocument[], prefix: PathPattern): DocumentIssue[] {
  const isGuarded = guardsOf(rules, prefix);
  const unguarded = [...rules.entries()].filter(
    ([, rule]) => listOf(rule.by).some((source) => /^(apiKey|header:)/.test(source)) && !isGuarded(rule),
  );
  const others = unguarded.length - maxUnguardedNamed;
  return unguarded.slice(0, maxUnguardedNamed).map(([index, { name }], position) => {
    const rest = others > 0 && position === maxUnguardedNamed - 1 ? ` and ${others} more` : '';
    return {
      path: ['rules', index, 'by'],
      message: `Weir doesn't check keys, so each invented value gets its own allowance of "${name}"${rest}. Add a rule by ip or all over the same requests.`,
    };
  });
}

function* ruleWarnings(rule: RuleDocument, prefix: PathPattern): Generator<DocumentIssue> {
  const { algorithm = ruleDefaults.algorithm, overrides = [] } = rule;
  if (!reachesBelow(patternOf(rule), prefix)) {
    yield {
      path: ['match', 'path'],
      message:
        'Lies outside pathPrefix, so no proxied request matches. Write the whole path, prefix included.',
    };
  }
  if (rule.maxWait !== undefined && algorithm !== 'leaky-bucket') {
    yield { path: ['maxWait'], message: 'Has no effect: only algorithm: leaky-bucket holds requests.' };
  }
  const limits = [rule, ...overrides].flatMap(({ limit }) => listOf(limit));
  if (
    !hasBurst(algorithm) &&
    limits.some((limit) => typeof limit === 'object' && limit.burst !== undefined)
  ) {
    yield { path: ['algorithm'], message: `${algorithm} ignores burst. Remove it, or use token-bucket.` };
  }
  for (const [index, { callers, plans, locations, until }] of overrides.entries()) {
    if (callers ?? plans ?? locations ?? until) continue;
    yield {
      path: ['overrides', index],
      message: "Fits everybody, so the rule's own limit never applies. Add callers, plans or locations.",
    };
  }
}

function patternOf(rule: RuleDocument): PathPattern {
  return parsePathPattern(rule.match?.path ?? '/*');
}

function reachesBelow({ segments, rest }: PathPattern, prefix: PathPattern): boolean {
  return prefix.segments.every((required, index) => {
    const segment = segments[index];
    return segment
      ? 'parameter' in segment || ('literal' in required && segment.literal === required.literal)
      : rest;
  });
}

/** Tells whether a rule's requests also meet a limit that an invented key cannot escape. */
function guardsOf(rules: RuleDocument[], prefix: PathPattern): (rule: RuleDocument) => boolean {
  const conditionsOf = ({ match }: RuleDocument): string =>
    JSON.stringify([match?.except ?? [], match?.headers ?? {}, match?.attributes ?? {}]);
  const unconditional = JSON.stringify([[], {}, {}]);
  const guards = new Map<string, PatternIndex<RuleDocument>>();
  for (const rule of rules) {
    if (
      rule.mode === 'shadow' ||
      isUnlimited(rule.limit) ||
      !listOf(rule.by).every((by) => /^(ip|all|upstream)$/.test(by))
    )
      continue;
    for (const method of rule.match?.methods ?? ['*']) {
      const key = method + conditionsOf(rule);
      const index = guards.get(key) ?? new PatternIndex();
      guards.set(key, index);
      index.add(patternOf(rule), rule);
    }
  }
  return (rule) => {
    const pattern = rule.match?.path === undefined ? { ...prefix, rest: true } : patternOf(rule);
    const conditions = [unconditional, conditionsOf(rule)];
    const covers = (method: string): boolean =>
      conditions.some((condition) => guards.get(method + condition)?.covers(pattern));
    return covers('*') || (rule.match?.methods?.every(covers) ?? false);
  };
}
