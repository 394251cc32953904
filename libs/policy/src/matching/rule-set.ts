import type { Rule, ServicePolicy } from '../service-policy';
import { CompiledRule } from './compiled-rule';
import type { Mismatch } from './conditions';
import { appended } from './lists';
import { parsePathPattern, takesEveryPath } from './path-pattern';
import { PathTree } from './path-tree';
import { readingsFor, type PathReading } from './readings';
import { preflightMethodOf } from './request';
import { RequestIdentity } from './request-identity';

export interface Match<Entry> {
  readonly compiled: CompiledRule<Entry>;
  readonly reading: PathReading | undefined;
  upstream: string | undefined;
}

/** The rules of one document, compiled. An entry is a rule plus the engine's own data for it. */
export class RuleSet<Entry extends { readonly rule: Rule }> {
  readonly rules: readonly CompiledRule<Entry>[];
  private readonly byPath = new PathTree<CompiledRule<Entry>>();
  private readonly withoutPath: readonly CompiledRule<Entry>[];
  private readonly readsPaths: boolean;
  private readonly namesUpstreams: boolean;

  constructor(entries: readonly Entry[], attributes: ServicePolicy['attributes']) {
    this.rules = entries.map((entry, position) => new CompiledRule(entry, entry.rule, position, attributes));
    for (const compiled of this.rules) {
      this.byPath.add(parsePathPattern(compiled.entry.rule.match.path ?? '/*'), compiled);
    }
    this.withoutPath = this.rules.filter(({ entry }) => takesEveryPath(entry.rule.match.path));
    this.readsPaths = entries.some(
      ({ rule: { match, by } }) =>
        !takesEveryPath(match.path) || match.except.length > 0 || by.some(({ kind }) => kind === 'path'),
    );
    this.namesUpstreams = entries.some(({ rule }) => rule.upstreams.length > 0);
  }

  /**
   * Appends to `matches` the rules that match under any reading of the path, in the document's order. A rule that
   * counts by a path parameter comes once for each such reading, since they may disagree on its value.
   */
  match(identity: RequestIdentity, matches: Match<Entry>[]): Match<Entry>[] {
    const { request } = identity;
    const start = matches.length;
    if (request.target === undefined || !this.readsPaths)
      return withMatches(matches, start, this.withoutPath, identity, undefined);
    for (const reading of readingsFor(request)) {
      matches = withMatches(matches, start, this.byPath.find(reading), identity, reading);
    }
    return matches;
  }

  /** The upstreams of the first of these matches whose rule is in this set and names any. */
  upstreamsFor(identity: RequestIdentity, matches: readonly Match<Entry>[]): readonly string[] | undefined {
    if (!this.namesUpstreams) return undefined;
    // A preflight has to reach the server of the request that it asks about.
    const method = preflightMethodOf(identity.request);
    const asked = method === undefined ? [] : this.match(withMethod(identity, method), []);
    return this.firstUpstreams(asked) ?? this.firstUpstreams(matches);
  }

  /** Why each rule that `match` leaves out doesn't apply. */
  mismatches(identity: RequestIdentity): Map<CompiledRule<Entry>, Mismatch> {
    const reasons = new Map<CompiledRule<Entry>, Mismatch>(this.rules.map((rule) => [rule, { on: 'path' }]));
    for (const reading of readingsFor(identity.request)) {
      for (const rule of this.byPath.find(reading)) {
        const mismatch = rule.conditions.mismatch(identity, reading);
        if (!mismatch) reasons.delete(rule);
        else if (reasons.has(rule)) reasons.set(rule, mismatch);
      }
    }
    return reasons;
  }

  /** For a request without a method or a path: the rules that might have matched, each with what it lacked. */
  undecided(identity: RequestIdentity): Map<CompiledRule<Entry>, 'method' | 'path'> {
    const { method, target } = identity.request;
    const undecided = new Map<CompiledRule<Entry>, 'method' | 'path'>();
    for (const reading of target === undefined ? [undefined] : readingsFor(identity.request)) {
      for (const compiled of reading ? this.byPath.find(reading) : this.rules) {
        const { conditions, entry } = compiled;
        const lacksPath = !reading && !takesEveryPath(entry.rule.match.path);
        const lacksMethod = method === undefined && entry.rule.match.methods !== undefined;
        if (!lacksPath && !lacksMethod) continue;
        const mismatch = lacksMethod
          ? conditions.mismatchBesideMethod(identity, reading)
          : conditions.mismatch(identity, reading);
        if (!mismatch) undecided.set(compiled, lacksPath ? 'path' : 'method');
      }
    }
    return undecided;
  }

  private firstUpstreams(matches: readonly Match<Entry>[]): readonly string[] | undefined {
    for (const { compiled } of matches) {
      const { upstreams } = compiled.entry.rule;
      if (upstreams.length > 0 && this.rules[compiled.position] === compiled) return upstreams;
    }
    return undefined;
  }
}

function withMethod({ request, policy, identityContext }: RequestIdentity, method: string): RequestIdentity {
  const { target, peer, peerIsGateway, stated } = request;
  const header = (name: string): string | undefined => request.header(name);
  return new RequestIdentity(
    { method, target, peer, peerIsGateway, stated, header },
    policy,
    identityContext,
  );
}

/** Keeps the matches from `start` on in the order of their rules. */
function withMatches<Entry>(
  matches: Match<Entry>[],
  start: number,
  candidates: readonly CompiledRule<Entry>[],
  identity: RequestIdentity,
  reading: PathReading | undefined,
): Match<Entry>[] {
  for (const compiled of candidates) {
    if (compiled.conditions.mismatch(identity, reading)) continue;
    let at = matches.length;
    while (at > start && (matches[at - 1]?.compiled.position ?? 0) > compiled.position) at--;
    if (at > start && matches[at - 1]?.compiled === compiled && !compiled.dependsOnReading) continue;
    const match = { compiled, reading, upstream: undefined };
    if (at === matches.length) matches = appended(matches, match);
    else matches.splice(at, 0, match);
  }
  return matches;
}
