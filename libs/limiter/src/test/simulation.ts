import type { RedisClient } from '@weir/redis';
import type { LimitSpec } from '../types';
import { claimOf, seededRandom } from './claims';
import { watchNeverOver } from './never-over';
import { START, World, type NodeOptions } from './world';

export interface Scenario {
  seed: number;
  /** Every request claims all of them. */
  specs: LimitSpec[];
  /** Requests a second at each node. */
  loads: number[];
  durationMs: number;
  /** Each node's load comes and goes. */
  bursty?: boolean;
  /** Nodes die with whatever they hold, and are replaced. */
  crashes?: boolean;
  /** This part of the allowed requests reaches no upstream, and is refunded up to `afterMs` later. */
  refunds?: { part: number; afterMs: number; everyOtherSecond?: boolean };
  /** Each request that is served is later charged this much more. */
  laterCost?: number;
  /** On a cluster, one slot after another moves to another shard. */
  reshards?: boolean;
  /** Redis says that its processor is, so batches are left to fill. */
  isRedisBusy?: boolean;
  node?: NodeOptions;
}

const MAX_LATENCY_MS = 8;

/** Runs production limiters under seeded traffic, and checks "never over" at every admission. */
export async function simulate(
  client: RedisClient,
  {
    seed,
    specs,
    loads,
    durationMs,
    bursty,
    crashes,
    refunds,
    laterCost,
    reshards,
    isRedisBusy,
    node,
  }: Scenario,
) {
  await client.flushall();
  const random = seededRandom(seed);
  const world = new World(client);
  if (isRedisBusy) world.cpuMs = () => world.now;
  const watches = specs.filter(({ shadow }) => !shadow).map((spec) => watchNeverOver(spec, MAX_LATENCY_MS));
  const exact = world.memoryLimiter();
  const exactLimits = specs.map((spec) => exact.limit(spec));
  const totals = { requests: 0, admitted: 0, refused: 0, refunded: 0, exactlyAdmitted: 0 };
  let firstError: unknown;

  function startNode() {
    const latencyMs = () => MAX_LATENCY_MS * random() ** 4;
    const limiter = world.node({ latencyMs, skewMs: (random() - 0.5) * 20_000, ...node });
    return { limiter, limits: specs.map((spec) => limiter.limit(spec)), pace: 1 };
  }
  const nodes = loads.map(startNode);

  async function request({ limiter, limits }: (typeof nodes)[number]) {
    const askedAt = world.now;
    totals.requests++;
    if (exact.take(exactLimits.map((limit) => claimOf(limit))).outcome === 'allowed')
      totals.exactlyAdmitted++;
    const claims = limits.map((limit) => claimOf(limit));
    const { outcome, delayMs } = await limiter.take(claims);
    if (outcome !== 'allowed') return void totals.refused++;
    const isUpstreamWell = refunds?.everyOtherSecond && (askedAt - START) % 2000 >= 1000;
    if (refunds && !isUpstreamWell && random() < refunds.part) {
      totals.refunded++;
      const afterMs = random() * refunds.afterMs;
      return void world.schedule(afterMs, () => limiter.refund(claims, afterMs));
    }
    totals.admitted++;
    for (const watch of watches) watch(askedAt, world.now, 1, delayMs);
    if (laterCost) limiter.chargeLater(limits.map((limit) => claimOf(limit, undefined, laterCost)));
  }

  function repeat(intervalMs: () => number, action: () => void) {
    world.schedule(intervalMs(), () => {
      if (world.now >= START + durationMs) return;
      action();
      repeat(intervalMs, action);
    });
  }

  for (const [index, load] of loads.entries()) {
    repeat(
      () => ((0.5 + random()) * 1000) / load,
      () => random() < nodes[index].pace && request(nodes[index]).catch((error) => (firstError ??= error)),
    );
    if (bursty)
      repeat(
        () => random() * 300,
        () => (nodes[index].pace = [0, 0, 0.1, 1][Math.floor(random() * 4)]),
      );
  }
  if (crashes) {
    repeat(
      () => random() * 600,
      () => {
        const index = Math.floor(random() * nodes.length);
        nodes[index].limiter.crash();
        nodes[index] = startNode();
      },
    );
  }
  if (reshards) {
    repeat(
      () => random() * 20,
      () => {
        if (world.movingPartition !== undefined)
          world.shards[world.movingPartition] = `shard ${Math.floor(random() * 2)}`;
        world.movingPartition = Math.floor(random() * world.shards.length);
      },
    );
  }

  await world.pass(durationMs + 300 + (refunds?.afterMs ?? 0));
  if (firstError) throw firstError;
  const keys = await client.keys('*');
  const lives = await Promise.all(keys.map((key) => client.pttl(key)));
  if (lives.includes(-1)) throw new Error('A counter never expires');

  const { limiter, limits } = nodes[0];
  const storeCalls = nodes.reduce((sum, each) => sum + each.limiter.stats().storeCalls, 0);
  const looks = limits.map((limit) => claimOf(limit, undefined, 0));
  await world.finish(limiter.take(looks));
  return { ...totals, storeCalls, left: looks.map(({ remaining }) => remaining) };
}
