import { appended, preflightMethodOf, RequestIdentity, type Match, type RequestFacts } from '@weir/policy';
import type { CompiledService } from './catalog';
import { costOf, needsOf, type Purpose } from './costs';
import type { LiveRule } from './documents';
import type { Asked, LimitStatus } from './types';

/** What one request asks of a service: the rules that it matches, where it would go, and its claims. */
export class Assessment implements Asked {
  readonly identity: RequestIdentity;
  readonly isPreflight: boolean;
  matches: readonly Match<LiveRule>[];
  upstreams: readonly string[];
  statuses: LimitStatus[] = [];
  blocked = false;

  constructor(
    readonly service: CompiledService,
    readonly request: RequestFacts,
    readonly purpose: Purpose,
    readonly isDescriptor: boolean = false,
  ) {
    this.identity = new RequestIdentity(request, service.config.policy, service.identityContext);
    this.isPreflight = preflightMethodOf(request) !== undefined;
    let matches: Match<LiveRule>[] = [];
    for (const { ruleSet } of service.documents) matches = ruleSet.match(this.identity, matches);
    this.matches = matches;
    this.upstreams =
      service.documents[0].ruleSet.upstreamsFor(this.identity, matches) ?? service.config.policy.upstreams;
  }

  /** A look spends nothing, and counts in no tally. */
  get onlyLooks(): boolean {
    return this.request.stated?.cost === 0;
  }

  /** The verification of a token that has to end before the claims hold. */
  get pending(): Promise<unknown> | undefined {
    return this.identity.pending ?? this.identity.alternative?.pending;
  }

  /** Works out the claims, given the instance that would serve the request. */
  claim(upstream: string | undefined): void {
    if (this.statuses.length > 0) this.statuses = [];
    for (const match of this.matches) {
      match.upstream = upstream;
      for (let view: RequestIdentity | undefined = this.identity; view; view = view.alternative)
        this.claimAs(view, match);
    }
  }

  private claimAs(identity: RequestIdentity, match: Match<LiveRule>): void {
    const { entry, countedBy, overrides } = match.compiled;
    const firstValue = countedBy.firstValue(identity, match);
    const quotas = entry.quotasUnder(overrides.indexFor(identity, firstValue));
    if (quotas.length === 0) return;
    const caller = countedBy.caller(identity, match, firstValue).name;
    if (this.hasClaimed(entry, caller)) return;
    const cost = costOf(entry.rule, this.request.stated, this.purpose);
    const needs = needsOf(entry.rule, cost);
    for (const quota of quotas) {
      this.statuses = appended(this.statuses, quota.claim(caller, cost, needs, this.isPreflight));
    }
  }

  /** The claims of one rule stand together, at the end. */
  private hasClaimed(rule: LiveRule, caller: string): boolean {
    for (let index = this.statuses.length - 1; index >= 0; index--) {
      const status = this.statuses[index];
      if (status?.active.rule !== rule) return false;
      if (status.caller === caller) return true;
    }
    return false;
  }
}
