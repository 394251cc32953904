import type { UsageCounts } from '@weir/contracts';

const CAPACITY = 512;
/** A caller that is being refused matters more than a busy one. */
const REFUSAL_WEIGHT = 4;

export function weightOf({ allowed, refused, shadowRefused }: UsageCounts): number {
  return allowed + REFUSAL_WEIGHT * (refused + shadowRefused);
}

/**
 * One rule's callers, with their counts since they were last reported. When full, it evicts the half with the
 * lowest weight. So a count can be too low but never too high, and a caller with one request in 250 stays.
 */
export class TopCallers {
  private callers = new Map<string, UsageCounts>();

  get size(): number {
    return this.callers.size;
  }

  countsOf(caller: string): UsageCounts {
    let counts = this.callers.get(caller);
    if (!counts) {
      if (this.callers.size >= CAPACITY) this.evictLighterHalf();
      this.callers.set(caller, (counts = { allowed: 0, refused: 0, shadowRefused: 0 }));
    }
    return counts;
  }

  heaviest(max: number): [caller: string, counts: UsageCounts][] {
    return [...this.callers].sort(([, one], [, other]) => weightOf(other) - weightOf(one)).slice(0, max);
  }

  forget(caller: string): void {
    this.callers.delete(caller);
  }

  clear(): void {
    this.callers.clear();
  }

  private evictLighterHalf(): void {
    const weights = new Int32Array(CAPACITY);
    let index = 0;
    for (const counts of this.callers.values()) weights[index++] = weightOf(counts);
    const median = weights.sort()[CAPACITY / 2]!;
    const kept = new Map<string, UsageCounts>();
    this.callers.forEach((counts, caller) => weightOf(counts) > median && kept.set(caller, counts));
    this.callers = kept;
  }
}
