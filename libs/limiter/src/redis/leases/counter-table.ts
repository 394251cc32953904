import { callerKey } from '../../algorithms/namespaces';
import { TenantParts } from '../../common/tenant-parts';
import type { CircuitBreaker } from '../outage/circuit-breaker';
import { partitionOf } from '../protocol/keys';
import { Counter } from './counter';
import type { LeasedLimit } from './leased-limit';

/** How many counters in a row may be skipped as worth keeping, before one is evicted regardless. */
const MAX_SKIPS = 8;

/** A worker's counters, in a table of bounded size. Evicting one costs a round trip at its caller's next request. */
export class CounterTable {
  size = 0;
  private readonly rings = new TenantParts(() => new EvictionRing());

  constructor(
    private readonly breakers: readonly CircuitBreaker[],
    private readonly maxSize: number,
  ) {}

  counterFor(limit: LeasedLimit<Counter>, caller: string, now: number): Counter {
    const name = callerKey(caller);
    return limit.namespace.entries.get(name) ?? this.add(limit, name, now);
  }

  private add(limit: LeasedLimit<Counter>, name: string, now: number): Counter {
    const breaker = this.breakers[partitionOf(limit.spec.scope, name, this.breakers.length)]!;
    // `+` would keep the parts, and the whole hash, alive until the key is first sent.
    const key = [breaker.keyPrefix, limit.namespace.digestOf(name)].join('');
    const counter = new Counter(limit, name, key, breaker);
    const ring = this.rings.of(limit.tenant);
    if (this.size < this.maxSize) this.size++;
    else evict(this.rings.largest(ring).removeOne(now));
    ring.add(counter);
    limit.namespace.entries.set(name, counter);
    return counter;
  }
}

function evict(counter: Counter): void {
  counter.limit.namespace.entries.delete(counter.callerKey);
  counter.isEvicted = true;
  counter.sendRefunds();
  // Its sums are no longer bounded by this table, so they need room in the backlog.
  counter.restartSums();
}

/** One tenant's counters, which are evicted in turn. */
class EvictionRing {
  private readonly counters: Counter[] = [];
  private hand = 0;

  get size(): number {
    return this.counters.length;
  }

  add(counter: Counter): void {
    this.counters.push(counter);
  }

  removeOne(now: number): Counter {
    const { counters } = this;
    for (let skips = 0; ; skips++) {
      // The last place is the newest counter's, which moves into the freed place and so has a whole round ahead of it.
      if (++this.hand >= counters.length - 1) this.hand = 0;
      const counter = counters[this.hand]!;
      if (skips < MAX_SKIPS && isWorthKeeping(counter, now)) continue;
      counters[this.hand] = counters.at(-1)!;
      counters.pop();
      return counter;
    }
  }
}

/** Prefers to keep callers that have used most of their limit: in an outage, a forgotten one would get a fresh share. */
function isWorthKeeping({ lease, chargeSum, fallback, used, knownAt, limit }: Counter, now: number): boolean {
  if (lease || chargeSum) return true;
  const isRecent = now - (fallback?.touchedAt ?? knownAt) < limit.spec.windowMs;
  return isRecent && (fallback ? fallback.isLow : used * 2 > limit.capacity);
}
