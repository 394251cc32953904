import { callerKey } from '../../algorithms/namespaces';
import { TableParts } from '../../common/table-parts';
import type { ThrottledWarning } from '../../common/throttled-warning';
import type { CounterHint } from '../../types';
import type { CircuitBreaker } from '../outage/circuit-breaker';
import { partitionOf } from '../protocol/keys';
import { Counter } from './counter';
import type { LeasedLimit } from './leased-limit';

/** How many counters in a row may be skipped as worth keeping, before one is evicted regardless. */
const MAX_SKIPS = 8;

/**
 * A worker's counters, in a table of bounded size. When full, it evicts from the largest rule of the largest tenant.
 * While Redis answers, that loses no count. In an outage, the evicted counter's caller gets a fresh share.
 */
export class CounterTable {
  evictions = 0;
  private readonly byPlace: Counter[] = [];
  private readonly tenants = new TableParts(() => ({
    size: 0,
    rules: new TableParts(() => new EvictionRing()),
  }));

  constructor(
    private readonly breakers: readonly CircuitBreaker[],
    private readonly maxSize: number,
    private readonly tableFull: ThrottledWarning,
  ) {}

  get size(): number {
    return this.byPlace.length;
  }

  counterFor(limit: LeasedLimit<Counter>, caller: string, now: number, hint?: CounterHint): Counter {
    const hinted = hint && this.byPlace[hint.counterPlace];
    if (hinted?.limit === limit && hinted.callerKey === caller) return hinted;
    const name = callerKey(caller);
    const counter = limit.namespace.entries.get(name) ?? this.add(limit, name, now);
    if (hint) hint.counterPlace = counter.place;
    return counter;
  }

  private add(limit: LeasedLimit<Counter>, name: string, now: number): Counter {
    const breaker = this.breakers[partitionOf(limit.spec.scope, name, this.breakers.length)]!;
    // `+` would keep the parts, and the whole hash, alive until the key is first sent.
    const key = [breaker.keyPrefix, limit.namespace.digestOf(name)].join('');
    const place = this.size < this.maxSize ? this.size : this.evictFor(limit, now);
    const counter = (this.byPlace[place] = new Counter(limit, name, key, breaker, place));
    const tenant = this.tenants.of(limit.tenant);
    tenant.size++;
    tenant.rules.of(limit.spec.scope).add(counter);
    limit.namespace.entries.set(name, counter);
    return counter;
  }

  /** Returns the place that is now free. */
  private evictFor(growing: LeasedLimit, now: number): number {
    const tenant = this.tenants.largest(growing.tenant);
    const counter = tenant.rules.largest(growing.spec.scope).removeOne(now);
    const { namespace, spec } = counter.limit;
    tenant.size--;
    this.evictions++;
    namespace.entries.delete(counter.callerKey);
    counter.isEvicted = true;
    counter.sendRefunds();
    // Its sums are no longer bounded by this table, so they need room in the backlog.
    counter.restartSums();
    if (counter.breaker.state === 'open' && spec.onStoreFailure === 'local') {
      const message =
        'A rule has filled the counter table while Redis is away, so its callers may get more than their limit';
      this.tableFull.add(1, spec.scope, message);
    }
    return counter.place;
  }
}

/** One rule's counters, which are evicted in turn. */
class EvictionRing {
  private readonly counters: Counter[] = [];
  private cursor = 0;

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
      if (++this.cursor >= counters.length - 1) this.cursor = 0;
      const counter = counters[this.cursor]!;
      if (skips < MAX_SKIPS && isWorthKeeping(counter, now)) continue;
      counters[this.cursor] = counters.at(-1)!;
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
