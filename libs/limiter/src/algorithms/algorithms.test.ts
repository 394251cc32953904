import fc from 'fast-check';
import { algorithms, DAY, HOUR, MINUTE, SECOND, specOf } from '../test/claims';
import { drive } from '../test/driver';
import { Model } from '../test/model';
import { useRedis, World } from '../test/world';

const redis = useRedis();

const amounts = fc.oneof(fc.integer({ min: 1, max: 12 }), fc.constantFrom(1, 1000, 9973, 1_000_000));
const windows = fc.constantFrom(SECOND, 7 * SECOND, MINUTE, HOUR, 31 * DAY);
/** In hundredths: of the window for a pause, of the amount for a cost. */
const hundredths = fc.oneof(fc.constant(0), fc.integer({ min: 0, max: 40 }), fc.constantFrom(100, 101, 250));
// Short enough that no caller becomes busy. Leases have the simulation.
const steps = <Step>(step: fc.Arbitrary<Step>) => fc.array(step, { minLength: 10, maxLength: 20 });
const part = (whole: number, share: number) => Math.floor((whole * share) / 100);
let runs = 0;

function bothStores() {
  const world = new World(redis.client);
  const stores = [world.memoryLimiter(), world.node()].map((limiter) => ({
    limiter,
    ...drive(limiter, (result) => world.finish(result)),
  }));
  return { world, stores, caller: `user:${runs++}` };
}

test.each(algorithms)('a %s agrees with its definition, on both stores', async (algorithm) => {
  const requests = steps(fc.record({ pause: hundredths, size: hundredths }));
  const property = fc.asyncProperty(
    amounts,
    windows,
    hundredths,
    requests,
    async (some, windowMs, depth, requests) => {
      const amount = algorithm === 'sliding-log' ? Math.min(some, 10_000) : some;
      const burst = algorithm === 'token-bucket' ? 1 + part(amount, depth) : amount;
      const spec = specOf(amount, windowMs, { algorithm, burst, maxWaitMs: part(windowMs, depth) });
      const model = new Model(spec);
      const { world, stores, caller } = bothStores();
      for (const { pause, size } of requests) {
        await world.pass(part(windowMs, pause));
        const cost = Math.max(1, part(amount, size));
        const expected = model.take(world.now, cost);
        for (const { limiter, take } of stores)
          expect(await take(limiter.limit(spec), caller, cost)).toMatchObject(expected);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each(algorithms)(
  'both stores agree on a %s through charges, refunds and changes of amount',
  async (algorithm) => {
    const acts = steps(
      fc.record({
        act: fc.constantFrom('take', 'take', 'charge', 'refund'),
        amount: fc.constantFrom(4, 10, 10, 100),
        pause: hundredths,
        cost: fc.integer({ min: 1, max: 30 }),
      }),
    );
    const property = fc.asyncProperty(acts, async (acts) => {
      const { world, stores, caller } = bothStores();
      for (const { act, amount, pause, cost } of acts) {
        await world.pass(part(MINUTE, pause));
        const results = [];
        for (const { limiter, take, charge } of stores) {
          const limit = limiter.limit(specOf(amount, MINUTE, { algorithm }));
          const units = act === 'refund' ? -cost : cost;
          const result =
            act === 'take' ? take(limit, caller, 1 + (cost % 4)) : charge(limit, units, undefined, caller);
          results.push({ ...(await result), limit: undefined, payment: undefined });
        }
        expect(results[1]).toEqual(results[0]);
      }
    });
    await fc.assert(property, { seed: 2, numRuns: 40 });
  },
);
