import type { ReportKind } from '@weir/contracts';
import type { Engine } from '@weir/engine';
import type { Logger } from '@weir/runtime';
import { Outbox } from './outbox';
import { RefusalRecorder } from './refusal-recorder';
import { Sampler } from './sampler';
import { UsageMeter } from './usage-meter';

/** Divides a minute, so that no report's span crosses one. */
const INTERVAL_MS = 2000;
const MEGABYTE = 2 ** 20;

interface RecorderOptions {
  engine: Engine;
  log: Logger;
  usage: boolean;
  sample: boolean;
  now?: () => number;
}

/** Watches an engine's decisions, and puts a report of them in an outbox every two seconds. */
export class Recorder {
  readonly outboxes: Record<ReportKind, Outbox> = {
    usage: new Outbox(16 * MEGABYTE),
    sample: new Outbox(4 * MEGABYTE),
    refusals: new Outbox(8 * MEGABYTE),
  };
  private readonly meter: UsageMeter | undefined;
  private readonly sampler: Sampler | undefined;
  private readonly refusals: RefusalRecorder;
  private readonly now: () => number;
  private spanStartMs: number;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly options: RecorderOptions) {
    this.now = options.now ?? Date.now;
    this.spanStartMs = this.now();
    const refusals = (this.refusals = new RefusalRecorder(this.now, options.sample));
    if (!options.usage) return;
    const meter = (this.meter = new UsageMeter());
    const sampler = (this.sampler = options.sample ? new Sampler(this.now) : undefined);
    options.engine.observe((service, _request, decision, observed) => {
      const { identity, isDescriptor } = observed;
      meter.count(service, decision);
      if (decision.outcome !== 'allowed') decision.refusalId = refusals.record(service, decision, observed);
      if (decision.outcome !== 'blocked') sampler?.consider(service, identity, isDescriptor);
    });
  }

  start(afterReport?: () => void): void {
    // A timer may fire a millisecond before its time by the wall clock.
    const waitMs = INTERVAL_MS - (this.now() % INTERVAL_MS) + 2;
    this.timer = setTimeout(() => {
      this.report();
      afterReport?.();
      this.start(afterReport);
    }, waitMs).unref();
  }

  /** Makes the last reports: as many as the callers take that have waited their turn. */
  stop(): void {
    clearTimeout(this.timer);
    do this.report();
    while (this.meter?.hasWaitingCallers());
  }

  report(): void {
    const { usage, sample, refusals } = this.outboxes;
    const hadDropped = usage.dropped > 0;
    const counts = this.meter?.take(this.options.engine.services());
    const requests = this.sampler?.take();
    const refused = this.refusals.take();
    if (counts) usage.add(this.spanStartMs, counts);
    if (requests) sample.add(this.spanStartMs, requests);
    if (refused) refusals.add(this.spanStartMs, refused);
    this.spanStartMs = this.now();
    if (!hadDropped && usage.dropped > 0) {
      this.options.log.warn('Usage has waited too long to be delivered, and the oldest is being dropped');
    }
  }
}
