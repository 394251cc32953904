import type { LimitSpec } from '../types';

/** Is told of each admission as it is answered, and throws at the first that is over the limit. */
export type Watch = (askedAt: number, answeredAt: number, cost: number, delayMs: number) => void;

const LEASE_MS = 100;

export function watchNeverOver(spec: LimitSpec, latencyMs: number): Watch {
  const { algorithm, amount, burst, windowMs } = spec;
  const rate = amount / windowMs;
  const admitted: { askedAt: number; at: number; cost: number }[] = [];
  const check = (holds: boolean) => {
    if (!holds) throw new Error(`Over the limit after ${admitted.length} requests`);
  };
  let level = 0;

  return (askedAt, answeredAt, cost, delayMs) => {
    const previousAt = admitted.at(-1)?.at ?? answeredAt;
    const at = answeredAt + delayMs;
    admitted.push({ askedAt, at, cost });
    // A request that straddles an edge may count on either side, so only those wholly inside are summed.
    const since = (start: number) =>
      admitted.reduce((sum, each) => sum + (each.askedAt >= start ? each.cost : 0), 0);

    if (algorithm === 'token-bucket') {
      level = Math.max(0, level - (at - previousAt) * rate) + cost;
      check(level <= burst + rate * LEASE_MS);
    } else if (algorithm === 'leaky-bucket') {
      const spanMs = 100;
      const released = admitted.filter((each) => each.at <= at && each.at > at - spanMs);
      check(released.length <= 1 + rate * (spanMs + latencyMs + 1) && delayMs <= spec.maxWaitMs);
    } else if (algorithm === 'sliding-log') {
      check(since(at - windowMs + 0.001) <= amount);
    } else {
      check(since(at - (at % windowMs)) <= amount);
    }
  };
}
