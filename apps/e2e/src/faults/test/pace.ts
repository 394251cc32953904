// The suite has two forms. `npm test` runs the quick one, which asserts nothing about speed.
// `npm run chaos` runs the long one, with the shipped store timeout, and holds it to the promised times.
import { measureSteal } from '@weir/testing';
import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';

const figuresFile = process.env.CHAOS_FIGURES;
export const long = figuresFile !== undefined;

export const pace = long
  ? { storeTimeoutMs: 250, calmMs: 1500, faultMs: 3000, longFaultMs: 25_000 }
  : { storeTimeoutMs: 1000, calmMs: 500, faultMs: 1500, longFaultMs: 1500 };

export const nodeSettings = { WEIR_STORE_TIMEOUT_MS: long ? undefined : pace.storeTimeoutMs };

const seed = long ? jest.getSeed() : 0;

/** From 0 to 1, and the same for the same seed, test and question. */
export function chance(question: string): number {
  const text = `${seed} ${expect.getState().currentTestName} ${question}`;
  return createHash('sha256').update(text).digest().readUInt32BE() / 2 ** 32;
}

export const shuffled = <T>(items: readonly T[]): T[] =>
  items.toSorted((a, b) => chance(`place ${items.indexOf(a)}`) - chance(`place ${items.indexOf(b)}`));

export function percentile(values: readonly number[], part: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * part) - 1];
}

let stolenShare: () => number;
if (long) beforeEach(() => void (stolenShare = measureSteal()));

/** Adds the running test's row to the long form's table. */
export function report(latencies: number[], control: number[], failed: number, also: Record<string, number>) {
  if (!figuresFile) return;
  const row = [
    expect.getState().currentTestName,
    latencies.length,
    failed,
    ...[0.5, 0.99, 1].map(
      (part) => `${percentile(latencies, part).toFixed(1)} (${percentile(control, part).toFixed(1)})`,
    ),
    `${Math.round(100 * stolenShare())}%`,
    Object.entries(also)
      .map(([what, figure]) => `${what}: ${Math.round(figure)}`)
      .join('; '),
  ];
  appendFileSync(figuresFile, `${JSON.stringify(row)}\n`);
}
