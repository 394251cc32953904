import { HIGHEST_RANK, type SampledRequest, type SampleReport } from '@weir/contracts';
import type { Service } from '@weir/engine';
import { rankOf } from '@weir/insight';
import type { Caller, RequestIdentity } from '@weir/policy';
import {
  sampledFieldsOf,
  hasAddress,
  sampleCostOf,
  sampledRequest,
  type SampledFields,
} from './sampled-request';

interface SampleBudget {
  /** Requests of one service in a minute. */
  perService: number;
  /** Requests of all services between two reports: the size of a token bucket. */
  total: number;
}

const BUDGET: SampleBudget = { perService: 10_000, total: 15_000 };
/** The share of `total` that is refilled at each report. Sampling a request costs about as much as deciding it. */
const REFILL_SHARE = 1 / 10;
const MINUTE_MS = 60_000;

class ServiceSample {
  /** Callers of a lower rank are not sampled. Each step up halves the callers. */
  floor = 0;
  /** Budget used in this minute. */
  spent = 0;
  /** Budget used by the requests that wait for the next report. */
  held = 0;
  isActive = true;
  byRank = new Map<number, SampledRequest[]>();

  /** `keeper` is unset when the sample is removed. */
  constructor(public keeper: Sampler | undefined) {}

  /** Leaves out half of the callers from now on, and drops what is held of them. */
  thin(): void {
    for (const request of this.byRank.get(this.floor) ?? []) this.held -= sampleCostOf(request);
    this.byRank.delete(this.floor);
    this.floor = Math.min(this.floor + 1, HIGHEST_RANK + 1);
    this.spent /= 2;
  }
}

/**
 * Records every request of some callers. A request is kept if the rank of its address, user or key is high enough,
 * so that rules of each kind find whole sequences. The busier a service, the fewer callers are sampled.
 */
export class Sampler {
  private readonly samples = new Map<string, ServiceSample>();
  /** By a version's rules: during a rollout, a service has two. */
  private readonly fields = new WeakMap<Service['rules'], SampledFields>();
  private held = 0;
  private maxHeld: number;
  private minute: number;

  constructor(
    private readonly now: () => number,
    private readonly budget: SampleBudget = BUDGET,
  ) {
    this.maxHeld = budget.total;
    this.minute = Math.floor(now() / MINUTE_MS);
  }

  consider(service: Service, identity: RequestIdentity, isDescriptor: boolean): void {
    const sample = this.sampleOf(service);
    sample.isActive = true;
    const address = hasAddress(identity, isDescriptor) ? identity.address() : undefined;
    const rank = Math.max(rankIfAny(address), rankIfAny(identity.apiKey()), rankIfAny(identity.user()));
    if (rank >= sample.floor)
      this.keep(sample, rank, sampledRequest(identity, isDescriptor, this.fieldsOf(service), this.now()));
  }

  /** Undefined when no request has come. */
  take(): Pick<SampleReport, 'parts'> | undefined {
    const parts: SampleReport['parts'] = [];
    for (const [service, sample] of this.samples) {
      if (!sample.isActive) continue;
      const { floor, byRank } = sample;
      // An empty part still tells the control plane the floor, and so that callers were left out.
      if (byRank.size === 0) byRank.set(floor, []);
      for (const [rank, requests] of byRank) parts.push({ service, floor, rank, requests });
      Object.assign(sample, { byRank: new Map(), held: 0, isActive: false });
    }
    const { total } = this.budget;
    this.maxHeld = Math.min(total, this.maxHeld - this.held + total * REFILL_SHARE);
    this.held = 0;
    this.renewBudgets();
    return parts.length > 0 ? { parts } : undefined;
  }

  private sampleOf(service: Service): ServiceSample {
    let sample = service.sample as ServiceSample | undefined;
    if (sample?.keeper === this) return sample;
    sample = this.samples.get(service.id);
    if (!sample) this.samples.set(service.id, (sample = new ServiceSample(this)));
    return (service.sample = sample);
  }

  private fieldsOf(service: Service): SampledFields {
    let fields = this.fields.get(service.rules);
    if (!fields) this.fields.set(service.rules, (fields = sampledFieldsOf(service)));
    return fields;
  }

  private keep(sample: ServiceSample, rank: number, request: SampledRequest): void {
    const requests = sample.byRank.get(rank);
    if (requests) requests.push(request);
    else sample.byRank.set(rank, [request]);
    const cost = sampleCostOf(request);
    sample.spent += cost;
    sample.held += cost;
    this.held += cost;
    if (sample.spent > this.budget.perService) this.thin(sample);
    while (this.held > this.maxHeld) this.thinBusiest();
  }

  /** Thins every service at or above the mean. With many services, thinning one would free too little. */
  private thinBusiest(): void {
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
      if (sample.floor === 0) {
        this.samples.delete(id);
        sample.keeper = undefined;
      } else if (sample.spent < this.budget.perService / 4) sample.floor--;
      sample.spent = 0;
    }
  }
}

function rankIfAny(caller: Caller | undefined): number {
  if (!caller) return 0;
  return caller.rank < 0 ? (caller.rank = rankOf(caller.name)) : caller.rank;
}
