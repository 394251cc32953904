import type { LimitParameters } from '../../algorithms/parameters';
import { FairShare } from '../../common/fair-share';

/** For one tenant: see `FairShare`. */
const MAX_MEASURED_COUNTERS = 10_000;
/** A caller's pace is averaged over its limit's window, within these bounds. */
const AVERAGING_MS = { min: 3000, max: 60_000 };
/** Fewer recent units than this may have come to one worker by chance. */
const MIN_UNITS = 3;
/** A load is the part of a limit that would serve the pace through an outage of this length. */
const OUTAGE_MS = 300_000;

/** The units that were claimed of a counter at this worker, over `spanMs`. Both decay. */
export interface Traffic {
  units: number;
  spanMs: number;
  readAt: number;
}

export interface MeasuredCounter {
  readonly key: string;
  readonly limit: LimitParameters;
  readonly isEvicted: boolean;
  traffic: Traffic | undefined;
}

export interface CounterLoad {
  counter: MeasuredCounter;
  /** The part of the limit that the caller's traffic at this worker asks for. Above 1 in overload. */
  load: number;
}

/** Measures how much of their limits this worker's recurring callers ask for. */
export class TrafficMeter {
  private readonly counters = new Set<MeasuredCounter>();
  private readonly room = new FairShare(MAX_MEASURED_COUNTERS);

  add(counter: MeasuredCounter, now: number): void {
    if (!this.room.hasRoom(counter.limit.tenant, 1)) return;
    this.room.add(counter.limit.tenant, 1);
    this.counters.add(counter);
    counter.traffic = { units: 0, spanMs: 0, readAt: now };
  }

  /** The loads of at least `minLoad`. Counters that have stayed below it are no longer measured. */
  read(minLoad: number, now: number): CounterLoad[] {
    const loads: CounterLoad[] = [];
    for (const counter of this.counters) {
      const traffic = counter.traffic!;
      const { capacity, spec } = counter.limit;
      const elapsedMs = now - traffic.readAt;
      const spanMs = traffic.spanMs + elapsedMs;
      const averagingMs = Math.min(Math.max(spec.windowMs, AVERAGING_MS.min), AVERAGING_MS.max);
      const pace = traffic.units / Math.max(spanMs, 1000);
      const load = pace / (capacity / OUTAGE_MS + spec.amount / spec.windowMs);
      if (load >= minLoad && traffic.units >= MIN_UNITS) loads.push({ counter, load });
      else if (spanMs > averagingMs / 2) this.remove(counter);
      if (counter.isEvicted) this.remove(counter);

      const decay = Math.exp(-elapsedMs / averagingMs);
      traffic.units *= decay;
      traffic.spanMs = spanMs * decay;
      traffic.readAt = now;
    }
    return loads;
  }

  private remove(counter: MeasuredCounter): void {
    if (this.counters.delete(counter)) this.room.remove(counter.limit.tenant, 1);
    counter.traffic = undefined;
  }
}

/** The `count` highest loads, taken from the tenants in turn. */
export function highestLoads(loads: CounterLoad[], count: number): CounterLoad[] {
  if (loads.length <= count) return loads;
  const ranks = new Map<string, number>();
  return loads
    .sort((one, other) => other.load - one.load)
    .map((each) => {
      const { tenant } = each.counter.limit;
      const rank = ranks.get(tenant) ?? 0;
      ranks.set(tenant, rank + 1);
      return { each, rank };
    })
    .sort((one, other) => one.rank - other.rank)
    .slice(0, count)
    .map(({ each }) => each);
}
