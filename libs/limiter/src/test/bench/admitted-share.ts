// For the benchmark: runs the seeded simulation at 100 workers on the Redis of the argument, and prints JSON.
import { connectRedis, whenReady } from '@weir/redis';
import { algorithms, log, SECOND, specOf } from '../claims';
import { simulate } from '../simulation';

const WORKERS = 100;
const AMOUNT = 1000;
/** Each worker's requests a second. Both add up to three times the limit. */
const SPREADS = {
  even: Array.from({ length: WORKERS }, () => (3 * AMOUNT) / WORKERS),
  'half on one worker': Array.from(
    { length: WORKERS },
    (_, at) => (1.5 * AMOUNT) / (at === 0 ? 1 : WORKERS - 1),
  ),
};

const client = connectRedis(process.argv[2], { name: 'simulation', log });
await whenReady(client, 5000);
const results = [];
for (const algorithm of algorithms) {
  for (const [spread, loads] of Object.entries(SPREADS)) {
    const specs = [specOf(AMOUNT, SECOND, { algorithm })];
    const { admitted, exactlyAdmitted } = await simulate(client, { seed: 1, specs, loads, durationMs: 3990 });
    results.push({ algorithm, spread, share: admitted / exactlyAdmitted });
  }
}
console.log(JSON.stringify(results));
client.disconnect();
