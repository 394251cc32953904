import { startRedisCluster } from '@weir/testing';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startNginxLua, startUpstream } from '../contenders/nginx';
import { install, startNode, startWeir, stopControlPlane, type WeirNode } from '../contenders/weir';
import { bundle } from '../rig/bundle';
import { cpuMicroseconds, pinToContenderCore, pinToLoadCore } from '../rig/machine';
import { checkStatuses, metered, underLoad, type Contender } from '../rig/measure';
import { Paced } from '../rig/paced';
import { figure, rough, table } from '../rig/report';
import { requestText } from '../rig/requests';
import {
  interleave,
  median,
  medianRatio,
  percentile,
  warmUp,
  type BenchmarkCase,
  type Round,
} from '../rig/rounds';
import type { Run } from '../rig/run';
import { MANY, quotaDocument, ruleOf, type Workload } from '../workloads';
import { sizing } from './sizing';

/** Slow enough for each request to have a script call of its own. */
const LONE_RATE = 1000;

const SKEWED: Workload = {
  title: 'Zipf over 1,000,000 callers, and a rule by `all`',
  rule: 'skewed',
  callers: 1_000_000,
  amount: 1_000_000,
  windowSeconds: 31 * 86_400,
  skewed: true,
};
const SKEWED_RULES = [
  ruleOf(SKEWED),
  { ...ruleOf(SKEWED), name: 'everyone', by: 'all', limit: '100000000/min' },
];

export async function scale(run: Run): Promise<void> {
  const { lab } = run;
  const upstream = await startUpstream(lab);
  const document = quotaDocument(upstream);
  const single = await startWeir(lab, document);
  await loneDecision(run, single, await startNginxLua(lab, upstream));

  const store = lab.adopt(await startRedisCluster());
  const installation = await install(
    lab,
    { ...document, rules: [...document.rules, ...SKEWED_RULES] },
    { store },
  );
  const clustered = await startNode(lab, installation);
  await stopControlPlane(installation);
  await onCluster(run, single, clustered);
  await sizing(run, clustered, store);
  await admittedShare(run);
}

/**
 * On one core with its limiter, Redis finds the processor's caches as the limiter has left them, and Node fills far more
 * of them than nginx. So it is measured on the other core too, where only the scripts differ.
 */
async function loneDecision({ report, effort }: Run, ...contenders: Contender[]): Promise<void> {
  const places = { 'on another core': pinToLoadCore, "on its limiter's core": pinToContenderCore };
  const rows: string[][] = [];
  for (const [place, pin] of Object.entries(places)) {
    for (const { redisPids } of contenders) redisPids.forEach(pin);
    const [ours, theirs] = await loneRounds(contenders, 2 * effort.rounds - 1);
    const ratios = ours.map((round, at) => round.redisMicroseconds / theirs[at]!.redisMicroseconds);
    const measure = `Redis time for a lone decision, against ${contenders[1]!.name}, with Redis ${place}`;
    report.atMost(measure, percentile(ratios, 0.5), 1.5, '×');
    rows.push([place, ...[ours, theirs].map((rounds) => figure(median(rounds, 'redisMicroseconds'), 1))]);
  }
  report.section(
    `A lone decision, at ${figure(LONE_RATE)} a second`,
    table(['Redis', ...contenders.map(({ name }) => `${name}, Redis µs`)], rows),
  );
}

async function loneRounds(contenders: Contender[], rounds: number): Promise<[Round[], Round[]]> {
  const cases = contenders.map((contender): BenchmarkCase<Round> => {
    const paced = new Paced(contender.urls['forward auth']!, requestText('forward auth', MANY), MANY.callers);
    return {
      name: contender.name,
      async run(seconds) {
        const round = await metered(contender, () => paced.run(seconds, LONE_RATE));
        checkStatuses(contender, MANY, round);
        await contender.audit?.();
        return round;
      },
    };
  });
  return (await interleave('A lone decision', cases, { rounds, seconds: 1, size: 1 }, 1)) as [
    Round[],
    Round[],
  ];
}

async function onCluster({ lab, report, effort }: Run, single: WeirNode, clustered: WeirNode): Promise<void> {
  const cases = [single, clustered].map((weir) => underLoad(lab, weir, 'forward auth', MANY));
  // A new node takes longer than one warm-up to reach its pace.
  for (const each of cases) await warmUp(each);
  const [one, three] = (await interleave<Round>('One Redis, then three', cases, effort)) as [
    Round[],
    Round[],
  ];
  report.atLeast(
    `Forward auth on three shards against one Redis, ${MANY.title}`,
    medianRatio(three, one),
    0.7,
    '×',
  );

  const before = clustered.redisPids.map(cpuMicroseconds);
  const [skewed] = await interleave('Skewed', [underLoad(lab, clustered, 'forward auth', SKEWED)], effort);
  const times = clustered.redisPids.map((pid, shard) => cpuMicroseconds(pid) - before[shard]!);
  const mean = times.reduce((sum, time) => sum + time) / times.length;
  report.atMost(
    `The busiest shard's time against the mean, ${SKEWED.title}`,
    Math.max(...times) / mean,
    1.25,
    '×',
  );

  const row = (workload: Workload, shards: number, rounds: Round[]): string[] => [
    workload.title,
    String(shards),
    rough(median(rounds, 'perSecond')),
    figure(median(rounds, 'cpuMicroseconds'), 1),
    figure(median(rounds, 'redisMicroseconds'), 1),
  ];
  report.section(
    'Forward auth on Redis Cluster',
    table(
      ['Workload', 'Shards', 'Requests/s', 'CPU µs', 'Redis µs'],
      [row(MANY, 1, one), row(MANY, 3, three), row(SKEWED, 3, skewed!)],
    ),
  );
}

async function admittedShare({ lab, report }: Run): Promise<void> {
  const [program] = await bundle(lab, 'libs/limiter/src/test/bench/admitted-share.ts');
  const { stdout } = await promisify(execFile)(process.execPath, [program!, (await lab.redis()).url]);
  const results = JSON.parse(stdout) as { algorithm: string; spread: string; share: number }[];
  const least = Math.min(...results.map(({ share }) => share));
  report.atLeast('The least share of the allowance admitted by 100 workers', 100 * least, 99.5, '%');
  report.section(
    'Allowance admitted by 100 workers',
    'The seeded simulation, with one caller at three times its `1000/s` for 4 s, against one exact limiter.',
    table(
      ['Algorithm', 'Traffic', 'Admitted'],
      results.map(({ algorithm, spread, share }) => [
        `\`${algorithm}\``,
        spread,
        `${figure(100 * share, 2)}%`,
      ]),
    ),
  );
}
