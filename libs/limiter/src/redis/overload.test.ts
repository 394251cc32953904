import { setImmediate as nextTurn } from 'node:timers/promises';
import { startRedis } from '@weir/testing';
import { claimOf, SECOND, specOf } from '../test/claims';
import { readyNode, started } from '../test/servers';

const RATE = 2000;
const RUN_MS = 1500;

// The burst holds 10 s of refill, so a stall of the machine loses no tokens, and a turn's requests are a fixed number.
test.each([
  ['even', [100, 100, 100]],
  ['lopsided', [294, 3, 3]],
])('three nodes under %s overload admit the allowance, no more, in few calls', async (_, perTurn) => {
  const { url } = await started(startRedis());
  const spec = specOf(RATE, SECOND, { burst: 10 * RATE });
  const nodes = await Promise.all(perTurn.map(() => readyNode(url)));
  const limits = nodes.map(({ limiter }) => limiter.limit(spec));
  let requests = 0;
  let admitted = 0;

  async function turn() {
    const verdicts = nodes.flatMap(({ limiter }, index) =>
      Array.from({ length: perTurn[index] }, () => limiter.take([claimOf(limits[index])])),
    );
    const passed = (await Promise.all(verdicts)).filter(({ outcome }) => outcome === 'allowed').length;
    requests += verdicts.length;
    admitted += passed;
    await nextTurn();
    return passed;
  }

  const before = performance.now();
  await turn();
  const begun = performance.now();
  let lastAskedAt: number;
  do lastAskedAt = performance.now();
  while ((await turn()) > 0 || lastAskedAt - begun < RUN_MS);

  const allowance = (spanMs: number) => spec.burst + (RATE * spanMs) / SECOND;
  expect(admitted).toBeLessThanOrEqual(allowance(performance.now() - before));
  expect(admitted).toBeGreaterThanOrEqual(0.98 * allowance(lastAskedAt - begun));
  expect(nodes.reduce((calls, { limiter }) => calls + limiter.stats().storeCalls, 0)).toBeLessThan(
    requests / 20,
  );
});
