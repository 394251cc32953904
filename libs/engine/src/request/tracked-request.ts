import type { Decision, HeaderReader, IsUp, OpenRequest, RequestEnd } from '../types';
import type { RequestContext } from './context';
import { countsByUpstream, instancesInTurn, takeOnAnyInstance } from './decide';
import { decisionOf } from './decision';
import { Settlement } from './finish';
import type { Pipeline } from './pipeline';

/** A request whose end the engine hears of. Whatever it pays, before or after `finish` is called, is settled once. */
export class TrackedRequest implements OpenRequest {
  readonly decision: Decision | Promise<Decision>;
  private settlement: Settlement | undefined = undefined;
  private isFinished = false;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly context: RequestContext,
    isUp: IsUp | undefined,
  ) {
    const askedAtMs = pipeline.now();
    const decision = pipeline.check(context, isUp);
    this.decision =
      'outcome' in decision
        ? this.keepPayment(decision, askedAtMs)
        : decision.then((made) => this.keepPayment(made, askedAtMs));
  }

  get awaitsCost(): boolean {
    return this.settlement?.awaitsCost ?? false;
  }

  async failOver(unreachable: readonly string[]): Promise<Decision | undefined> {
    const { context, pipeline, settlement } = this;
    const matches = context.matches.filter(({ compiled }) => compiled.countedBy.usesUpstream);
    const others = context.upstreams.filter((upstream) => !unreachable.includes(upstream));
    const instances = settlement && instancesInTurn(matches, others);
    if (!instances) return undefined;

    settlement.refund(countsByUpstream);
    const kept = context.statuses.filter((status) => !countsByUpstream(status));
    const askedAtMs = pipeline.now();
    const verdict = await takeOnAnyInstance(context, matches, instances, pipeline.limiter);
    if (verdict.outcome !== 'allowed') return undefined;
    this.addPayment(askedAtMs);
    context.statuses = [...kept, ...context.statuses];
    return decisionOf(context, verdict);
  }

  reportCosts(header: HeaderReader): void {
    this.settlement?.chargeReported(header);
  }

  finish(end: RequestEnd, status?: number): void {
    const { settlement } = this;
    this.isFinished = true;
    this.settlement = undefined;
    settlement?.finish(end, status, this.context.isPreflight);
  }

  private keepPayment(decision: Decision, askedAtMs: number): Decision {
    if (decision.outcome === 'allowed') this.addPayment(askedAtMs);
    return decision;
  }

  private addPayment(paidAtMs: number): void {
    const { service, statuses: claims } = this.context;
    const { limiter, notices, now } = this.pipeline;
    if (this.settlement) this.settlement.add({ claims, paidAtMs });
    else this.settlement = new Settlement(service, limiter, notices, now, { claims, paidAtMs });
    // The client left while the limiter was being asked.
    if (this.isFinished) this.finish('not-forwarded');
  }
}
