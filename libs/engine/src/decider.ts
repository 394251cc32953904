import type { Limiter, Verdict } from '@weir/limiter';
import type { RequestFacts } from '@weir/policy';
import { Assessment } from './assessment';
import type { CompiledService } from './catalog';
import { awaitsReportedCost, reportedCost, type Purpose } from './costs';
import type { CustomerStore } from './customers';
import { ALLOWED, decisionOf, refuses, countOutcome } from './decisions';
import { mergeCall } from './merged-call';
import type { Notices } from './notices';
import type { Decision, Observer, LimitStatus } from './types';

type IsUp = (upstream: string) => boolean;

/** Takes a request from its service to its decision: blocks, exemptions, claims, the limiter, the tallies. */
export class Decider {
  readonly observers: Observer[] = [];

  constructor(
    private readonly limiter: Limiter,
    private readonly customers: CustomerStore,
    private readonly notices: Notices,
  ) {}

  decide(
    service: CompiledService,
    request: RequestFacts,
    isUp?: IsUp,
    mayWait = true,
  ): Decision | Promise<Decision> {
    if (request.stated?.refund) return this.charge(service, request);
    const assessment = this.screen(new Assessment(service, request, 'check'));
    // The proxy answers 404, which uses up nothing.
    if (assessment.upstreams.length === 0 && !request.peerIsGateway && service.isProxying)
      assessment.matches = [];
    const instances = instancesInTurn(assessment, isUp);
    assessment.claim(instances?.[0]);
    const { pending } = assessment;
    if (pending && mayWait) return pending.then(() => this.decide(service, request, isUp, false));
    const verdict = instances ? this.takeOnAny(assessment, instances) : this.take(assessment.statuses);
    return 'outcome' in verdict
      ? this.conclude(assessment, verdict)
      : verdict.then((settled) => this.conclude(assessment, settled));
  }

  async decideTogether(
    service: CompiledService,
    requests: readonly RequestFacts[],
    timeoutMs?: number,
  ): Promise<Decision[]> {
    const assessments = await Promise.all(requests.map((request) => this.assessDescriptor(service, request)));
    const checks = assessments.filter(({ purpose }) => purpose === 'check');
    // The descriptors tell of one request, so an exempt address in one exempts them all.
    if (
      assessments.some(
        ({ request, identity }) => request.stated?.ip && service.exempt.covers(identity.address().address),
      )
    ) {
      for (const assessment of assessments) Object.assign(assessment, { matches: [], statuses: [] });
    }
    const refunds = mergeCall(assessments.filter(({ purpose }) => purpose === 'charge'));
    if (refunds.statuses.length > 0) await this.limiter.charge(refunds.statuses);
    const blocked = checks.some((assessment) => assessment.blocked);
    if (blocked) for (const assessment of checks) assessment.statuses = [];
    const call = mergeCall(checks);
    const verdict = await this.take(call.statuses, timeoutMs);

    if (checks.some(({ onlyLooks }) => !onlyLooks))
      countOutcome(service, blocked ? 'blocked' : verdict.outcome, call);
    return assessments.map((assessment) => {
      const isCheck = assessment.purpose === 'check';
      const passes = !isCheck || (verdict.outcome === 'refused' && !assessment.statuses.some(refuses));
      const decision = decisionOf(assessment, passes ? ALLOWED : verdict);
      if (isCheck && !assessment.onlyLooks) this.report(assessment, decision);
      return decision;
    });
  }

  async failOver(
    service: CompiledService,
    request: RequestFacts,
    earlier: Decision,
    unreachable: readonly string[],
  ): Promise<Decision | undefined> {
    const assessment = new Assessment(service, request, 'check');
    assessment.matches = assessment.matches.filter(({ compiled }) => compiled.countedBy.usesUpstream);
    assessment.upstreams = assessment.upstreams.filter((upstream) => !unreachable.includes(upstream));
    const instances = instancesInTurn(assessment);
    if (!instances) return undefined;
    assessment.claim(instances[0]);
    const moved = decisionOf(assessment, await this.takeOnAny(assessment, instances));
    if (moved.outcome !== 'allowed') return undefined;
    const kept = (status: LimitStatus): boolean => !countsByUpstream(status);
    return {
      ...moved,
      limits: [...earlier.limits.filter(kept), ...moved.limits],
      shadowLimits: [...earlier.shadowLimits.filter(kept), ...moved.shadowLimits],
    };
  }

  async charge(service: CompiledService, request: RequestFacts, id?: string): Promise<Decision> {
    const assessment = await this.whenVerified(() => {
      const fresh = this.exempt(new Assessment(service, request, 'charge'));
      fresh.claim(fresh.upstreams[0]);
      return fresh;
    });
    assessment.statuses = assessment.statuses.filter(({ cost }) => cost !== 0);
    if (assessment.statuses.length === 0) return decisionOf(assessment, ALLOWED);
    // Two services may number their charges alike.
    const scopedId = id === undefined ? undefined : `${service.id}/${id}`;
    return decisionOf(assessment, await this.limiter.charge(assessment.statuses, scopedId));
  }

  chargeFromAnswer(decision: Decision, header: (name: string) => string | undefined): void {
    if (!awaitsReportedCost(decision)) return;
    const claims = [...decision.limits, ...decision.shadowLimits].flatMap((status) => {
      const { costHeader } = status.active.rule.rule;
      const cost = costHeader === undefined ? 0 : reportedCost(header(costHeader));
      return cost === 0 ? [] : [{ ...status, cost }];
    });
    if (claims.length > 0) void this.limiter.charge(claims);
  }

  private screen(assessment: Assessment, knowsAddress = true): Assessment {
    const { service, identity } = assessment;
    const { tenant } = service.config;
    assessment.blocked =
      (knowsAddress && this.customers.blocksAddress(tenant, identity)) ||
      this.customers.blocksCaller(tenant, identity);
    if (assessment.blocked) assessment.matches = [];
    return knowsAddress ? this.exempt(assessment) : assessment;
  }

  private exempt(assessment: Assessment): Assessment {
    const { exempt } = assessment.service;
    if (!exempt.isEmpty && exempt.covers(assessment.identity.address().address)) assessment.matches = [];
    return assessment;
  }

  private assessDescriptor(service: CompiledService, request: RequestFacts): Promise<Assessment> {
    const purpose: Purpose = request.stated?.refund ? 'charge' : 'check';
    return this.whenVerified(() => {
      const assessment = new Assessment(service, request, purpose, true);
      if (purpose === 'check') this.screen(assessment, Boolean(request.stated?.ip));
      assessment.matches = assessment.matches.filter((match) =>
        match.compiled.countedBy.isStated(assessment.identity, match),
      );
      assessment.claim(instancesInTurn(assessment)?.[0]);
      return assessment;
    });
  }

  private async whenVerified(assess: () => Assessment): Promise<Assessment> {
    const first = assess();
    if (!first.pending) return first;
    await first.pending;
    return assess();
  }

  private take(statuses: readonly LimitStatus[], timeoutMs?: number): Verdict | Promise<Verdict> {
    return statuses.length === 0 ? ALLOWED : this.limiter.take(statuses, timeoutMs);
  }

  /** Tries one instance after the other, for as long as only an instance's own count refuses. */
  private takeOnAny(assessment: Assessment, instances: readonly string[]): Verdict | Promise<Verdict> {
    assessment.upstreams = instances.slice(0, 1);
    const proceed = (verdict: Verdict): Verdict | Promise<Verdict> => {
      const refusals = verdict.outcome === 'refused' ? assessment.statuses.filter(refuses) : [];
      if (instances.length === 1 || refusals.length === 0 || !refusals.every(countsByUpstream))
        return verdict;
      assessment.claim(instances[1]);
      return this.takeOnAny(assessment, instances.slice(1));
    };
    const verdict = this.take(assessment.statuses);
    return 'outcome' in verdict ? proceed(verdict) : verdict.then(proceed);
  }

  private conclude(assessment: Assessment, verdict: Verdict): Decision {
    const decision = decisionOf(assessment, verdict);
    if (!assessment.onlyLooks) {
      countOutcome(assessment.service, decision.outcome, assessment);
      this.report(assessment, decision);
    }
    return decision;
  }

  private report(assessment: Assessment, decision: Decision): void {
    const { service, request, identity, isPreflight } = assessment;
    // A browser sends no credentials with a preflight.
    if (identity.warnings !== 0 && !isPreflight) this.notices.record(service, identity.warnings);
    for (const observer of this.observers) observer(service, request, decision, assessment);
  }
}

/** Where a rule counts `by: upstream`, the instances to try, in order. */
function instancesInTurn({ matches, upstreams }: Assessment, isUp?: IsUp): string[] | undefined {
  const counting = matches.find(({ compiled }) => compiled.countedBy.usesUpstream);
  if (!counting || upstreams.length === 0) return undefined;
  const up = isUp ? upstreams.filter((upstream) => isUp(upstream)) : upstreams;
  const instances = up.length > 0 ? up : upstreams;
  const first = counting.compiled.entry.turn++ % instances.length;
  return [...instances.slice(first), ...instances.slice(0, first)];
}

function countsByUpstream({ active }: LimitStatus): boolean {
  return active.rule.rule.by.some(({ kind }) => kind === 'upstream');
}
