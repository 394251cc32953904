// What the sample's callers have really used. The sample holds an hour at most, and a limit may count for a month.
import type { Allowance, AllowanceQuery, UsedCount } from '@weir/contracts';
import type { LimitStatus } from '@weir/engine';
import { describeRate, hasConcealedParameter, preflightMethodOf, type RequestIdentity } from '@weir/policy';
import { Simulation, type SimulatedDecision, type SpentCount } from '../simulation/simulation';
import type { SampleEntry } from './sample';

const MAX_COUNTS_READ = 2000;

export type CountQuery = Omit<AllowanceQuery, 'tenant'>;

/** Looks callers up in one location's counters. Rejects where they can't be reached. */
export type AllowanceReader = (location: string, queries: CountQuery[]) => Promise<Allowance[]>;

interface SampledCount {
  location: string;
  service: string;
  status: LimitStatus;
  /** The caller whose record decides which limit applies. */
  planHolder: string | undefined;
  requests: number;
}

export interface CountReading {
  /** What each count holds. */
  used: SpentCount[];
  /** The part of that which the sample doesn't account for. */
  usedEarlier: SpentCount[];
  /** The counts whose limit is cut, with what they hold. */
  cut: UsedCount[];
  unread: number;
}

/** A shorter limit's count is gone before a review ends. */
export function isLong({ windowMs }: { windowMs: number }): boolean {
  return windowMs > 60_000;
}

/** Collects the counts of long limits that the sample meets, and reads what they hold. */
export class LiveCounts {
  private readonly live = new Map<string, SampledCount>();
  private readonly proposed = new Map<string, LimitStatus>();

  add(
    entry: SampleEntry,
    live: SimulatedDecision | undefined,
    proposed: SimulatedDecision | undefined,
  ): void {
    // Preflights have counts of their own, which no look-up gives.
    if (!live || preflightMethodOf(live.identity.request) !== undefined) return;
    const { location, service } = entry;
    for (const status of longLimitsOf(live)) {
      const key = counterKey(location, status);
      const requests = (this.live.get(key)?.requests ?? 0) + 1;
      this.live.set(key, { location, service, status, planHolder: planHolderOf(live.identity), requests });
    }
    for (const status of longLimitsOf(proposed)) this.proposed.set(counterKey(location, status), status);
  }

  /** `replayed` has run the sample under the live documents. `realName` gives a caller's name outside the sample. */
  async read(
    readAllowances: AllowanceReader,
    replayed: Simulation,
    realName: (caller: string) => string,
    nowMs: number,
  ): Promise<CountReading> {
    const chosen = [...this.live.values()]
      .filter(({ status }) => !hasConcealedParameter(status.caller))
      .sort(
        (one, other) =>
          Number(!this.cutOf(one)) - Number(!this.cutOf(other)) || other.requests - one.requests,
      )
      .slice(0, MAX_COUNTS_READ);
    const remaining = await readRemaining(chosen, readAllowances, realName);
    const untouched = new Simulation(replayed.options);
    const reading: CountReading = {
      used: [],
      usedEarlier: [],
      cut: [],
      unread: this.live.size - remaining.size,
    };
    for (const [count, left] of remaining) {
      const { location, status } = count;
      const counter = { location, spec: status.limit.spec, caller: status.caller };
      const used = untouched.remaining(counter, nowMs) - left;
      const usedEarlier = replayed.remaining(counter, nowMs) - left;
      if (used <= 0) continue;
      reading.used.push({ ...counter, units: used });
      if (usedEarlier > 0) reading.usedEarlier.push({ ...counter, units: usedEarlier });
      const cut = this.cutOf(count)?.active;
      if (!cut) continue;
      const { rate, rule } = cut;
      const caller = realName(status.caller);
      reading.cut.push({
        caller,
        rule: rule.rule.name,
        location,
        used,
        limit: rate.burst,
        terms: describeRate(rate),
      });
    }
    return reading;
  }

  /** The proposed limit that takes this count over, if it is enforced and lets less through. */
  private cutOf({ location, status }: SampledCount): LimitStatus | undefined {
    const proposed = this.proposed.get(counterKey(location, status));
    if (!proposed || proposed.limit.spec.shadow) return undefined;
    const { burst, shadow } = status.limit.spec;
    return shadow || proposed.limit.spec.burst < burst ? proposed : undefined;
  }
}

/** Leaves out a count whose location is away, or that the look-up finds under another limit than the sample did. */
async function readRemaining(
  counts: readonly SampledCount[],
  readAllowances: AllowanceReader,
  realName: (caller: string) => string,
): Promise<Map<SampledCount, number>> {
  const remaining = new Map<SampledCount, number>();
  const locations = [...new Set(counts.map(({ location }) => location))].map(async (location) => {
    const asked = new Map<string, SampledCount>();
    const queries: CountQuery[] = [];
    for (const count of counts.filter((each) => each.location === location)) {
      const { rule, rate } = count.status.active;
      const seen = { owner: rule.owner, rule: rule.rule.name, caller: realName(count.status.caller) };
      const terms = { limit: rate.amount, burst: rate.burst, windowSeconds: rate.windowMs / 1000 };
      asked.set(allowanceKey({ ...seen, ...terms }), count);
      queries.push({
        services: [count.service],
        caller: realName(count.planHolder ?? count.status.caller),
        seen: [seen],
      });
    }
    for (const allowance of await readAllowances(location, queries).catch(() => [])) {
      const count = asked.get(allowanceKey(allowance));
      if (count) remaining.set(count, allowance.remaining);
    }
  });
  await Promise.all(locations);
  return remaining;
}

function allowanceKey(
  allowance: Pick<Allowance, 'owner' | 'rule' | 'caller' | 'limit' | 'burst' | 'windowSeconds'>,
): string {
  const { owner, rule, caller, limit, burst, windowSeconds } = allowance;
  return `${owner} ${rule} ${limit} ${burst} ${windowSeconds} ${caller}`;
}

/** Equal for two limits where a publish carries the count from one over to the other. */
function counterKey(location: string, { limit: { spec }, caller }: LimitStatus): string {
  return `${location} ${spec.scope} ${spec.algorithm} ${spec.calendarMonth ? 'month' : spec.windowMs} ${caller}`;
}

function longLimitsOf(decided: SimulatedDecision | undefined): LimitStatus[] {
  const { limits = [], shadowLimits = [] } = decided?.decision ?? {};
  return [...limits, ...shadowLimits].filter(({ active: { rate } }) => rate.amount > 0 && isLong(rate));
}

function planHolderOf(identity: RequestIdentity): string | undefined {
  if (identity.plan('apiKey')) return identity.apiKey()?.name;
  return identity.plan('user') ? identity.user()?.name : undefined;
}
