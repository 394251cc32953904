import type { CounterState } from '../algorithms/counter-state';
import { createState } from '../algorithms/create-state';
import { callerKey, type CounterNamespace } from '../algorithms/namespaces';
import { LimitParameters } from '../algorithms/parameters';
import type { LimitSpec } from '../types';
import type { SavedCount } from './snapshot';

interface Entry {
  namespace: CounterNamespace<CounterState>;
  caller: string;
  count: CounterState;
}

export class MemoryLimit extends LimitParameters {
  constructor(
    spec: LimitSpec,
    readonly namespace: CounterNamespace<CounterState>,
  ) {
    super(spec);
  }
}

/** How many entries a new one has checked for expiry: a few always, and more before it is turned away. */
const SWEEP_STEPS = 2;
const SWEEP_STEPS_WHEN_FULL = 128;

/** The only copy of the counts: it drops one only once it has expired. Needs no timer. */
export class StateTable {
  private readonly entries: Entry[] = [];
  private hand = 0;
  /** Restored counts, by digest, until their callers come back. */
  private dormant = new Map<string, SavedCount>();
  private dormantUntil = 0;

  constructor(private readonly most: number) {}

  get size(): number {
    return this.entries.length + this.dormant.size;
  }

  find(limit: MemoryLimit, caller: string, now: number): CounterState | undefined {
    const name = callerKey(caller);
    return (
      limit.namespace.entries.get(name) ?? (this.dormant.size > 0 ? this.wake(limit, name, now) : undefined)
    );
  }

  /** Drops expired counts, and says whether there is then room for more. */
  makeRoom(wanted: number, now: number): boolean {
    this.sweep(SWEEP_STEPS * wanted, now);
    if (this.entries.length + wanted > this.most) this.sweep(SWEEP_STEPS_WHEN_FULL * wanted, now);
    return this.entries.length + wanted <= this.most;
  }

  insert({ namespace }: MemoryLimit, caller: string, count: CounterState): void {
    const name = callerKey(caller);
    if (namespace.entries.has(name)) return;
    namespace.entries.set(name, count);
    this.entries.push({ namespace, caller: name, count });
  }

  restore(counts: readonly SavedCount[]): void {
    this.dormant = new Map(counts.map((saved) => [saved[0], saved]));
    this.dormantUntil = counts.reduce((latest, [, expiresAt]) => Math.max(latest, expiresAt), 0);
  }

  private wake(limit: MemoryLimit, name: string, now: number): CounterState | undefined {
    if (now >= this.dormantUntil) this.dormant.clear();
    const saved = this.dormant.get(limit.namespace.digestOf(name));
    if (!saved) return undefined;
    this.dormant.delete(saved[0]);
    const count = createState(limit, now);
    count.load(saved[2]);
    limit.namespace.entries.set(name, count);
    this.entries.push({ namespace: limit.namespace, caller: name, count });
    return count;
  }

  private sweep(steps: number, now: number): void {
    const { entries } = this;
    for (let left = Math.min(steps, entries.length); left > 0; left--) {
      if (--this.hand < 0) this.hand = entries.length - 1;
      const { namespace, caller, count } = entries[this.hand]!;
      if (count.expiresAt() > now) continue;
      namespace.entries.delete(caller);
      entries[this.hand] = entries.at(-1)!;
      entries.pop();
    }
  }
}
