// What is valid, but probably not what its author meant.
import { parsePathPattern, type PathPattern } from '../matching';
import { listOf } from '../values/parsed';
import { inventedKeysWarning } from './invented-keys';
import { MAX_PROBLEMS, type DocumentIssue } from './problem';
import { hasBurst } from './resolve';
import { ruleDefaults, type QuotaDocument, type RuleDocument } from './schema';
import { strayCallers } from './stray-callers';

/** A warning that holds in several places is given once, at the first, with a count of the others. */
export function warnings(document: QuotaDocument): DocumentIssue[] {
  const byMessage = new Map<string, { first: DocumentIssue; others: number }>();
  for (const warning of everyWarning(document)) {
    const earlier = byMessage.get(warning.message);
    if (earlier) earlier.others++;
    else byMessage.set(warning.message, { first: warning, others: 0 });
  }
  return [...byMessage.values()].slice(0, MAX_PROBLEMS).map(({ first, others }) => {
    if (others === 0) return first;
    const places = others === 1 ? '1 more place' : `${others.toLocaleString('en-US')} more places`;
    return { ...first, message: `${first.message} The same holds in ${places}.` };
  });
}

function* everyWarning(document: QuotaDocument): Generator<DocumentIssue> {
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
  const inventedKeys = inventedKeysWarning(document);
  if (inventedKeys) yield inventedKeys;
  yield* strayCallers(document);
}

function* ruleWarnings(rule: RuleDocument, prefix: PathPattern): Generator<DocumentIssue> {
  const { algorithm = ruleDefaults.algorithm, overrides = [] } = rule;
  if (!reachesBelow(parsePathPattern(rule.match?.path ?? '/*'), prefix)) {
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

function reachesBelow({ segments, rest }: PathPattern, prefix: PathPattern): boolean {
  return prefix.segments.every((required, index) => {
    const segment = segments[index];
    return segment
      ? 'parameter' in segment || ('literal' in required && segment.literal === required.literal)
      : rest;
  });
}
