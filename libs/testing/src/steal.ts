import { readFileSync } from 'node:fs';

/** Processor time since boot, in ticks: all of it, and what a virtual machine's host took for others. */
function cpuTicks(): { total: number; stolen: number } {
  const ticks = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
  return { total: ticks.reduce((sum, each) => sum + each), stolen: ticks[7]! };
}

/** Gives a function that tells what share of the processor time the host has taken since. Needs Linux. */
export function measureSteal(): () => number {
  const before = cpuTicks();
  return () => {
    const after = cpuTicks();
    return (after.stolen - before.stolen) / (after.total - before.total);
  };
}
