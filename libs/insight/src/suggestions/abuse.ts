import type { Rate } from '@weir/policy';
import { peakOf, percentile, type Sequence } from './sequences';

/** A caller that asks for more than this many times a limit is what the limit is there for. */
const MAX_TIMES_LIMIT = 3;
/** So is one that is over the limit, and this many times as busy as the median caller. */
const MAX_TIMES_MEDIAN = 5;

/** The callers that no limit should be loosened for. */
export function findAbusers(sequences: readonly Sequence[], rates: readonly Rate[]): Set<Sequence> {
  const abusers = new Set<Sequence>();
  for (const { amount, burst, windowMs } of rates) {
    const peaks = sequences.map((sequence) => peakOf(sequence, windowMs));
    const median = percentile(
      peaks.toSorted((one, other) => one - other),
      0.5,
    );
    const limit = Math.max(amount, burst);
    const highest = Math.min(MAX_TIMES_LIMIT * limit, Math.max(limit, MAX_TIMES_MEDIAN * median));
    for (const [index, peak] of peaks.entries()) if (peak > highest) abusers.add(sequences[index]!);
  }
  return abusers;
}
