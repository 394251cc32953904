import { TestProcess } from '@weir/testing';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisTarget, WeirNode } from '../contenders/weir';
import { bundle } from '../rig/bundle';
import { megabytesOf } from '../rig/machine';
import { metered, underLoad } from '../rig/measure';
import { figure, rough, table } from '../rig/report';
import { mixedRequests } from '../rig/requests';
import { interleave, median, undisturbed, warmUp, type Round } from '../rig/rounds';
import { ensure, type Run } from '../rig/run';
import { MANY } from '../workloads';

const RATE = 1_000_000;
/** A balancer sends each to any worker, and a worker remembers 110,000. So it hashes and sets up nearly every one anew. */
const EVERYONE = { ...MANY, callers: 1_000_000 };
const UTILIZATION = 0.5;
const SLOTS = 32;
/** With 17 to 31 shards, the busiest still has two of the slots, as with 16. */
const SHARD_COUNTS = [16, 32];
/** One core can't run all of a fleet's limiters. Each that it runs has a real worker's pace, and so its batches. */
const SAMPLED_ONE_IN = 5;
/** Time for the workers to find out how busy the shard is. */
const SETTLING_MS = 4000;

type Totals = Record<'requests' | 'refused' | 'fallbacks' | 'calls' | 'seconds', number>;

const coresFor = (microseconds: number): number => Math.ceil((RATE * microseconds) / 1e6 / UTILIZATION);

/** The workers and shards for a million proxied requests a second from quiet callers. */
export async function sizing(run: Run, weir: WeirNode, store: RedisTarget): Promise<void> {
  const { lab, report, effort } = run;
  const mixCase = underLoad(lab, weir, 'proxy', EVERYONE, mixedRequests(EVERYONE));
  // A second warm-up, so that the worker's table is full of these callers.
  await warmUp(mixCase);
  const [mix] = await interleave('The mix', [mixCase], effort);
  const mixMicroseconds = median(mix!, 'cpuMicroseconds');
  const megabytes = megabytesOf(weir.pids[0]!);
  const [program] = await bundle(lab, 'libs/limiter/src/test/bench/shard-load.ts');
  const inFullBatches = await loadShard(run, program!, store, weir, 1, SHARD_COUNTS[0]!);

  const rows: string[][] = [];
  let sized = { cores: Infinity, shards: Infinity };
  for (const shards of SHARD_COUNTS) {
    // Smaller batches cost the workers more, so there are more of them, with yet smaller batches.
    let workers = coresFor(mixMicroseconds);
    let load!: Round & Totals;
    let microseconds = 0;
    for (let pass = 0; pass < 2; pass++) {
      load = await loadShard(run, program!, store, weir, workers, shards);
      microseconds = mixMicroseconds + Math.max(0, load.cpuMicroseconds - inFullBatches.cpuMicroseconds);
      workers = coresFor(microseconds);
    }
    const busy = (load.redisMicroseconds * RATE) / shards / 1e6;
    rows.push([
      String(shards),
      rough(load.perSecond),
      figure(load.requests / load.calls, 1),
      figure(load.redisMicroseconds, 1),
      `${figure(100 * busy)}%`,
      figure(microseconds, 1),
      String(workers),
      figure((workers * megabytes) / 1024, 1),
    ]);
    sized = { cores: workers, shards: busy <= UTILIZATION ? shards : Infinity };
    if (busy <= UTILIZATION) break;
  }
  const what = `for ${figure(RATE)} proxied requests a second from quiet callers`;
  report.atMost(`Worker cores ${what}`, sized.cores, 80, '');
  report.atMost(`Shards ${what}`, sized.shards, 20, '');
  report.section(
    `Sizing for ${figure(RATE)} requests a second`,
    `Workers are ${100 * UTILIZATION}% busy, and shards at most that. One shard is measured under a fifth of ` +
      `the workers' limiters, each at its full pace. A worker's cost is that of the mix over ${figure(EVERYONE.callers)} callers, ` +
      `of which it remembers none, ${figure(mixMicroseconds, 1)} µs, and what ` +
      'those limiters spend more than one with full batches. The mix is measured at full load, on loopback and ' +
      'without TLS. The shard has no replica, and each request meets one limit. The whole fleet is not measured.',
    table(
      [
        'Shards',
        'Measured at, /s',
        'Decisions a call',
        'Redis µs',
        'Shard busy',
        'CPU µs',
        'Worker cores',
        "Workers' memory, GB",
      ],
      rows,
    ),
  );
}

async function loadShard(
  { lab, effort }: Run,
  program: string,
  { url }: RedisTarget,
  { redisPids }: WeirNode,
  workers: number,
  shards: number,
): Promise<Round & Totals> {
  const limiters = Math.ceil(workers / SAMPLED_ONE_IN);
  const scale = workers / limiters;
  const perSecond = RATE / shards / scale;
  const options = {
    url,
    workers: limiters,
    scale,
    perSecond,
    partitions: SLOTS / shards,
    callers: Math.round(EVERYONE.callers / shards / scale),
  };
  const fleet = lab.adopt(
    new TestProcess(process.execPath, [program, JSON.stringify(options)], {
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    }),
  );
  await fleet.until('the fleet is ready', () => fleet.stdout.includes('ready'));
  async function totals(): Promise<Totals> {
    fleet.child.send('totals');
    const [sent] = (await Promise.race([once(fleet.child, 'message'), fleet.exited.then(() => [])])) as [
      Totals?,
    ];
    ensure(sent?.refused === 0 && sent.fallbacks === 0, `${JSON.stringify(sent)}\n${fleet.output}`);
    return sent;
  }
  await sleep(SETTLING_MS);
  const measure = (): Promise<Round & Totals> =>
    metered({ pids: [fleet.child.pid!], redisPids: redisPids.slice(0, 1) }, async () => {
      const before = await totals();
      await sleep(1000 * effort.seconds);
      const after = await totals();
      const since = (field: keyof Totals): number => after[field] - before[field];
      return { ...after, requests: since('requests'), calls: since('calls'), seconds: since('seconds') };
    });
  const rounds: (Round & Totals)[] = [];
  while (rounds.length < effort.rounds) rounds.push((await undisturbed(measure)).result);
  await fleet.stop();
  const round = rounds.find(
    ({ redisMicroseconds }) => redisMicroseconds === median(rounds, 'redisMicroseconds'),
  )!;
  ensure(
    round.perSecond > 0.8 * perSecond,
    `the limiters reached ${rough(round.perSecond)} of ${rough(perSecond)} a second`,
  );
  const costs = `${rough(round.cpuMicroseconds)} + ${rough(round.redisMicroseconds)} µs`;
  console.error(
    `${workers} workers, ${shards} shards: ${rough(round.perSecond)}/s, ${rough(round.requests / round.calls)} a call, ${costs}`,
  );
  return round;
}
