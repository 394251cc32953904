import type { Decision, HeaderReader, IsUp, OpenRequest, RequestEnd } from '../types';
import type { RequestContext } from './context';
import { countsByUpstream, instancesInTurn, takeOnAnyInstance } from './decide';
import { decisionOf } from './decision';
import { Bill } from './finish';
import type { Pipeline } from './pipeline';

/** A request whose end the engine hears of. Whatever it pays, before or after `finish` is called, is accounted for once. */
export class TrackedRequest implements OpenRequest {
  readonly decision: Decision | Promise<Decision>;
  private bill: Bill | undefined = undefined;
  private isFinished = false;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly context: RequestContext,
    isUp: IsUp | undefined,
  ) {
    const decision = pipeline.check(context, isUp);
    this.decision =
      'outcome' in decision ? this.keepPayment(decision) : decision.then((made) => this.keepPayment(made));
  }

  get awaitsCost(): boolean {
    return this.bill?.awaitsCost ?? false;
  }

  async failOver(unreachable: readonly string[]): Promise<Decision | undefined> {
    const { context, pipeline, bill } = this;
    const matches = context.matches.filter(({ compiled }) => compiled.countedBy.usesUpstream);
    const others = context.upstreams.filter((upstream) => !unreachable.includes(upstream));
    const instances = bill && instancesInTurn(matches, others);
    if (!instances) return undefined;

    bill.refund(countsByUpstream);
    const kept = context.statuses.filter((status) => !countsByUpstream(status));
    const verdict = await takeOnAnyInstance(context, matches, instances, pipeline.limiter);
    if (verdict.outcome !== 'allowed') return undefined;
    this.addPayment();
    context.statuses = [...kept, ...context.statuses];
    return decisionOf(context, verdict);
  }

  reportCosts(header: HeaderReader): void {
    this.bill?.chargeReported(header);
  }

  finish(end: RequestEnd, status?: number): void {
    const { bill } = this;
    this.isFinished = true;
    this.bill = undefined;
    bill?.finish(end, status);
  }

  private keepPayment(decision: Decision): Decision {
    if (decision.outcome === 'allowed') this.addPayment();
    return decision;
  }

  private addPayment(): void {
    const { pipeline, context } = this;
    const payment = { claims: context.statuses, paidAtMs: pipeline.now() };
    if (this.bill) this.bill.add(payment);
    else this.bill = new Bill(pipeline, context, payment);
    // The client left while the limiter was being asked.
    if (this.isFinished) this.finish('not-forwarded');
  }
}
