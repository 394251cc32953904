import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

const MIN_GROWTH_PERCENT = 30;
/** Sockets' read buffers count as growth, so with less room uploads set off one full collection after another. */
const MIN_GROWTH_BYTES = 48 * 2 ** 20;
const INTERVAL_MS = 1000;

let timer: NodeJS.Timeout | undefined;

function setGrowth(): void {
  const oldBytes = getHeapSpaceStatistics()
    .filter(({ space_name }) => !space_name.startsWith('new_'))
    .reduce((sum, { space_used_size }) => sum + space_used_size, 0);
  const percent = Math.max(MIN_GROWTH_PERCENT, Math.round((100 * MIN_GROWTH_BYTES) / oldBytes));
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

/** Left to itself, V8 lets the heap grow to four times what is alive before it collects. */
export function boundHeapGrowth(): void {
  setGrowth();
  timer ??= setInterval(setGrowth, INTERVAL_MS).unref();
}
