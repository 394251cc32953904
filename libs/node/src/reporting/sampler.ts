import { HIGHEST_RANK, type SampledRequest, type SampleReport } from '@weir/contracts';
import type { Service } from '@weir/engine';
import { rankOf } from '@weir/insight';
import type { Caller, RequestIdentity } from '@weir/policy';
import { factsNamedBy, hasAddress, loadOf, sampledRequest, type NamedFacts } from './sampled-request';

interface SampleBudget {
  /** Requests of one service in a minute. */
  ofService: number;
  /** Requests of all services between two reports, after a quiet spell. */
  inAll: number;
}

const BUDGET: SampleBudget = { ofService: 10_000, inAll: 15_000 };
/** The part of `inAll` that comes back with each report. A sampled request costs about as much again as a decision. */
const RENEWED_PART = 1 / 10;
const MINUTE_MS = 60_000;

class ServiceSample {
  floor = 0;
  /** In this minute. */
  spent = 0;
  /** Since the last report. */
  held = 0;
  isActive = true;
  byRank = new Map<number, SampledRequest[]>();
  named: NamedFacts;

  constructor(public service: Service) {
    this.named = factsNamedBy(service);
  }

  /** Leaves out half of the callers from now on, and drops what is held of them. */
  thin(): void {
    for (const request of this.byRank.get(this.floor) ?? []) this.held -= loadOf(request);
    this.byRank.delete(this.floor);
    this.floor = Math.min(this.floor + 1, HIGHEST_RANK + 1);
    this.spent /= 2;
  }
}

/**
 * Records every request of some callers. A request is taken if its address, its user or its key has been drawn,
 * so that rules of each kind find whole sequences. The busier a service, the fewer callers are drawn.
 */
export class Sampler {
  private readonly samples = new Map<string, ServiceSample>();
  private held = 0;
  private maxHeld: number;
  private minute: number;

  constructor(
    private readonly now: () => number,
    private readonly budget: SampleBudget = BUDGET,
  ) {
    this.maxHeld = budget.inAll;
    this.minute = Math.floor(now() / MINUTE_MS);
  }

  consider(service: Service, identity: RequestIdentity, isDescriptor: boolean): void {
    const sample = this.sampleOf(service);
    sample.isActive = true;
    const address = hasAddress(identity, isDescriptor) ? identity.address() : undefined;
    const rank = Math.max(rankIfAny(address), rankIfAny(identity.apiKey()), rankIfAny(identity.user()));
    if (rank >= sample.floor)
      this.keep(sample, rank, sampledRequest(identity, isDescriptor, sample.named, this.now()));
  }

  /** Undefined when no request has come. */
  take(): Pick<SampleReport, 'parts'> | undefined {
    const parts: SampleReport['parts'] = [];
    for (const [service, sample] of this.samples) {
      if (!sample.isActive) continue;
      const { floor, byRank } = sample;
      // That callers were left out must be known even if none was drawn.
      if (byRank.size === 0) byRank.set(floor, []);
      for (const [rank, requests] of byRank) parts.push({ service, floor, rank, requests });
      Object.assign(sample, { byRank: new Map(), held: 0, isActive: false });
    }
    const { inAll } = this.budget;
    this.maxHeld = Math.min(inAll, this.maxHeld - this.held + inAll * RENEWED_PART);
    this.held = 0;
    this.renewBudgets();
    return parts.length > 0 ? { parts } : undefined;
  }

  private sampleOf(service: Service): ServiceSample {
    let sample = this.samples.get(service.id);
    if (!sample) this.samples.set(service.id, (sample = new ServiceSample(service)));
    else if (sample.service.rules !== service.rules)
      Object.assign(sample, { service, named: factsNamedBy(service) });
    return sample;
  }

  private keep(sample: ServiceSample, rank: number, request: SampledRequest): void {
    const requests = sample.byRank.get(rank);
    if (requests) requests.push(request);
    else sample.byRank.set(rank, [request]);
    const load = loadOf(request);
    sample.spent += load;
    sample.held += load;
    this.held += load;
    if (sample.spent > this.budget.ofService) this.thin(sample);
    while (this.held > this.maxHeld) this.thinBusier();
  }

  /** All at once: with many services, thinning one makes room for only a few requests. */
  private thinBusier(): void {
    const holding = [...this.samples.values()].filter(({ held }) => held > 0);
    const mean = this.held / holding.length;
    for (const sample of holding) if (sample.held >= mean) this.thin(sample);
  }

  private thin(sample: ServiceSample): void {
    this.held -= sample.held;
    sample.thin();
    this.held += sample.held;
  }

  private renewBudgets(): void {
    const minute = Math.floor(this.now() / MINUTE_MS);
    if (minute === this.minute) return;
    this.minute = minute;
    for (const [id, sample] of this.samples) {
      if (sample.floor === 0) this.samples.delete(id);
      else if (sample.spent < this.budget.ofService / 4) sample.floor--;
      sample.spent = 0;
    }
  }
}

function rankIfAny(caller: Caller | undefined): number {
  return caller ? rankOf(caller.name) : 0;
}
