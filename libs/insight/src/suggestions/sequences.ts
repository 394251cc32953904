// Arithmetic on one caller's requests to one rule.
import type { Rate } from '@weir/policy';

/** In time order. */
export type Sequence = { atMs: number; cost: number }[];

export function totalOf(sequence: Sequence): number {
  return sequence.reduce((sum, { cost }) => sum + cost, 0);
}

/** The most that any span of that length holds. */
export function peakOf(sequence: Sequence, windowMs: number): number {
  let [peak, held, oldest] = [0, 0, 0];
  for (const { atMs, cost } of sequence) {
    held += cost;
    while (sequence[oldest]!.atMs <= atMs - windowMs) held -= sequence[oldest++]!.cost;
    peak = Math.max(peak, held);
  }
  return peak;
}

/** The smallest burst with which a token bucket of that rate refuses none of it. */
export function burstNeededBy(sequence: Sequence, { amount, windowMs }: Rate): number {
  let [needed, used, lastMs] = [0, 0, 0];
  for (const { atMs, cost } of sequence) {
    used = Math.max(0, used - ((atMs - lastMs) * amount) / windowMs) + cost;
    lastMs = atMs;
    needed = Math.max(needed, used);
  }
  return Math.ceil(needed);
}

/** The value that this share of the values stays at or below. They must be sorted. */
export function percentile(sorted: readonly number[], share: number): number {
  return sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
}

/** Up to the next number that people would choose: 7, 12, 25, 150. */
export function roundedUp(value: number): number {
  if (value <= 10) return Math.ceil(value);
  const magnitude = 10 ** Math.floor(Math.log10(value) - 1);
  return magnitude * [10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100].find((step) => step * magnitude >= value)!;
}
