import { TestProcess } from '@weir/testing';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Lab } from '@weir/e2e';
import type { Driven, DriverOptions } from '../in-process/driver';
import { bundle } from '../rig/bundle';
import { pinToContenderCore } from '../rig/machine';
import { metered } from '../rig/measure';
import { figure, rough, table } from '../rig/report';
import { interleave, median, medianRatio, type BenchmarkCase, type Round } from '../rig/rounds';
import { ensure, type Run } from '../rig/run';
import { BUSY, MANY, type Workload } from '../workloads';

const PEER = 'rate-limiter-flexible';
const GOALS = new Map([
  [BUSY, 30],
  [MANY, 2],
]);

export async function inProcess({ lab, report, effort }: Run): Promise<void> {
  const [driver, weir] = (await bundle(lab, 'bench/in-process/driver.ts', 'bench/in-process/weir.ts')) as [
    string,
    string,
  ];
  const rows: string[][] = [];
  for (const [workload, goal] of GOALS) {
    const cases = [
      await startDriver(lab, driver, 'Weir', weir, workload),
      await startDriver(lab, driver, PEER, join(__dirname, `../peers/${PEER}.mjs`), workload),
    ];
    const results = await interleave(workload.title, cases, { ...effort, seconds: 1 });
    const [ours, theirs] = results as [Round[], Round[]];
    report.atLeast(`In process against ${PEER}, ${workload.title}`, medianRatio(ours, theirs), goal, '×');
    if (workload === BUSY) report.atLeast(`In process, ${BUSY.title}`, median(ours, 'perSecond'), 1e6, '/s');
    for (const [index, rounds] of results.entries()) {
      rows.push([
        workload.title,
        cases[index]!.name,
        rough(median(rounds, 'perSecond')),
        figure(median(rounds, 'cpuMicroseconds'), 2),
        figure(median(rounds, 'redisMicroseconds'), 2),
      ]);
    }
  }
  report.section('In process', table(['Workload', 'Limiter', 'Decisions/s', 'CPU µs', 'Redis µs'], rows));
}

async function startDriver(
  lab: Lab,
  program: string,
  name: string,
  path: string,
  workload: Workload,
): Promise<BenchmarkCase<Round>> {
  const redis = await lab.redis();
  const options: DriverOptions = { path, redisUrl: redis.url, workload };
  const driver = lab.adopt(
    new TestProcess(process.execPath, [program, JSON.stringify(options)], {
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    }),
  );
  await driver.until(`${name} is ready`, () => driver.stdout.includes('ready'));
  const pids = [pinToContenderCore(driver.child.pid)];
  const redisPids = [pinToContenderCore(redis.pid())];

  async function drive(seconds: number): Promise<Driven> {
    driver.child.send(seconds);
    const [driven] = (await Promise.race([once(driver.child, 'message'), driver.exited.then(() => [])])) as [
      Driven?,
    ];
    ensure(
      driven?.refused === 0 && driven.fallbacks === 0,
      `${name}: ${JSON.stringify(driven)}\n${driver.output}`,
    );
    return driven;
  }
  return { name, run: (seconds) => metered({ pids, redisPids }, () => drive(seconds)) };
}
