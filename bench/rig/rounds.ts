import { measureSteal } from '@weir/testing';
import { rough } from './report';
import type { Effort } from './run';

export interface Round {
  requests: number;
  perSecond: number;
  /** For one request, in the contender's process and in its Redis. */
  cpuMicroseconds: number;
  redisMicroseconds: number;
}

export interface BenchmarkCase<Result extends Round> {
  name: string;
  run: (seconds: number) => Promise<Result>;
}

/** Enough to compile the hot code, and to meet each of 100,000 callers once. */
const WARM_UP = { requests: 110_000, maxSeconds: 5 };

export async function warmUp(
  benchmarkCase: BenchmarkCase<Round>,
  maxSeconds: number = WARM_UP.maxSeconds,
): Promise<void> {
  let requests = 0;
  for (let second = 0; second < maxSeconds && requests < WARM_UP.requests; second++) {
    requests += (await benchmarkCase.run(1)).requests;
  }
}

const MAX_STOLEN_SHARE = 0.03;
const MAX_TRIES = 4;

/** Repeats a round during which the host took processor time away, and keeps the least disturbed, whatever its figure. */
export async function undisturbed<Result>(
  run: () => Promise<Result>,
): Promise<{ result: Result; stolenShare: number }> {
  let best: { result: Result; stolenShare: number } | undefined;
  for (let tries = 0; tries < MAX_TRIES && (!best || best.stolenShare > MAX_STOLEN_SHARE); tries++) {
    const stolen = measureSteal();
    const result = await run();
    const stolenShare = stolen();
    if (!best || stolenShare < best.stolenShare) best = { result, stolenShare };
  }
  return best!;
}

/** The rounds of each case. They take turns, so that a slow spell of the machine hits them alike. */
export async function interleave<Result extends Round>(
  title: string,
  cases: BenchmarkCase<Result>[],
  { rounds, seconds }: Effort,
  maxWarmUpSeconds?: number,
): Promise<Result[][]> {
  for (const benchmarkCase of cases) await warmUp(benchmarkCase, maxWarmUpSeconds);
  const results = cases.map((): Result[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, benchmarkCase] of cases.entries()) {
      const { result, stolenShare } = await undisturbed(() => benchmarkCase.run(seconds));
      results[index]!.push(result);
      const cpu = `${rough(result.cpuMicroseconds)} + ${rough(result.redisMicroseconds)} µs`;
      console.error(
        `${title}, ${benchmarkCase.name}: ${rough(result.perSecond)}/s, ${cpu}, ${Math.round(100 * stolenShare)}% stolen`,
      );
    }
  }
  return results;
}

export function percentile(values: ArrayLike<number>, share: number): number {
  return Float64Array.from(values).sort()[Math.floor(values.length * share)]!;
}

export function median<Field extends string>(rounds: Record<Field, number>[], field: Field): number {
  return percentile(
    rounds.map((round) => round[field]),
    0.5,
  );
}

/** The median, over the rounds, of how many times as fast the one was as the other. */
export function medianRatio(one: Round[], other: Round[]): number {
  return percentile(
    one.map(({ perSecond }, round) => perSecond / other[round]!.perSecond),
    0.5,
  );
}
