import { startRedisCluster } from '@weir/testing';
import { startUpstream } from '../contenders/nginx';
import { install, startNode, stopControlPlane, type WeirNode } from '../contenders/weir';
import { megabytesOf } from '../rig/machine';
import { checkStatuses, metered, underLoad } from '../rig/measure';
import { Paced } from '../rig/paced';
import { callsOf } from '../rig/redis-info';
import { figure, rough, table } from '../rig/report';
import { requestText } from '../rig/requests';
import { warmUp, type Round } from '../rig/rounds';
import type { Run } from '../rig/run';
import { BUSY, MANY, quotaDocument, type Workload } from '../workloads';

const FLEETS = [1, 2, 4, 8];
/** Low enough for eight nodes and Redis to share a core. */
const RATE_A_NODE = 1000;
/** With a tenth of the callers, each is as busy at this rate as in a node ten times as loaded. */
const FEW = { ...BUSY, title: '10 callers', callers: 10 };

const SIZED_RATE = 1_000_000;
const SIZED_UTILIZATION = 0.5;

export async function scale(run: Run): Promise<void> {
  await overNodes(run);
  await overShards(run);
}

async function overNodes({ lab, report, effort }: Run): Promise<void> {
  const installation = await install(lab, quotaDocument());
  const nodes: WeirNode[] = [];
  while (nodes.length < Math.max(...FLEETS)) nodes.push(await startNode(lab, installation));
  await stopControlPlane(installation);
  const redis = installation.store.primaries[0]!;

  async function load(fleet: WeirNode[], workload: Workload, seconds: number): Promise<number> {
    const loads = fleet.map(async (weir) => {
      const paced = new Paced(weir.node.checkUrl, requestText('forward auth', workload), workload.callers);
      const outcome = await paced.run(seconds, RATE_A_NODE);
      checkStatuses(weir, workload, outcome);
      return outcome.requests;
    });
    return (await Promise.all(loads)).reduce((sum, requests) => sum + requests);
  }

  const rows = FLEETS.map((size) => [String(size)]);
  for (const workload of [FEW, MANY]) {
    await load(nodes, workload, 2);
    const costs: number[] = [];
    for (const [index, size] of FLEETS.entries()) {
      const fleet = nodes.slice(0, size);
      await load(fleet, workload, 0.5);
      const before = await callsOf(redis, 'set');
      const { requests, redisMicroseconds } = await metered(nodes[0]!, async () => ({
        requests: await load(fleet, workload, effort.seconds),
        seconds: effort.seconds,
      }));
      costs.push(redisMicroseconds);
      rows[index]!.push(
        figure(((await callsOf(redis, 'set')) - before) / requests, 2),
        figure(redisMicroseconds, 1),
      );
    }
    report.atMost(
      `Redis time for a decision, 8 nodes against 1, ${workload.title}`,
      costs.at(-1)! / costs[0]!,
      1.2,
      '×',
    );
  }
  for (const weir of nodes) {
    await weir.audit?.();
    await weir.node.process.stop();
  }
  report.section(
    'More nodes',
    `What Redis does for one decision, with each node taking ${figure(RATE_A_NODE)} requests a second.`,
    table(['Nodes', ...[FEW, MANY].flatMap(({ title }) => [`SETs, ${title}`, `µs, ${title}`])], rows),
  );
}

async function overShards({ lab, report, effort }: Run): Promise<void> {
  const store = lab.adopt(await startRedisCluster());
  const installation = await install(lab, quotaDocument(await startUpstream(lab)), { store });
  const weir = await startNode(lab, installation);
  await stopControlPlane(installation);
  const writes = (): Promise<number[]> => Promise.all(store.primaries.map((redis) => callsOf(redis, 'set')));

  const measured: string[][] = [];
  const sized: string[][] = [];
  for (const workload of [BUSY, MANY]) {
    for (const way of ['forward auth', 'proxy'] as const) {
      const benchmarkCase = underLoad(lab, weir, way, workload);
      await warmUp(benchmarkCase);
      const before = await writes();
      const round = await benchmarkCase.run(effort.seconds);
      const byShard = (await writes()).map((count, shard) => count - before[shard]!);
      const total = byShard.reduce((sum, count) => sum + count);
      measured.push([
        way,
        workload.title,
        rough(round.perSecond),
        figure(round.cpuMicroseconds, 1),
        figure(round.redisMicroseconds, 1),
        byShard.map((count) => `${figure((100 * count) / total)}%`).join(', '),
      ]);
      sized.push([way, workload.title, ...sizeOf(round, megabytesOf(weir.pids[0]!))]);
    }
  }
  report.section(
    'Redis Cluster, three shards',
    table(['Way', 'Workload', 'Requests/s', 'CPU µs', 'Redis µs', 'SETs by shard'], measured),
  );
  report.section(
    `Sizing for ${figure(SIZED_RATE)} requests a second`,
    `Computed from the costs on the cluster, with every core ${100 * SIZED_UTILIZATION}% busy. Not measured at this size.`,
    'One cluster spreads counters over 32 shards at most. A row that needs more takes several locations.',
    table(['Way', 'Workload', 'Worker cores', 'Redis shards', "Workers' memory, GB"], sized),
  );
}

function sizeOf({ cpuMicroseconds, redisMicroseconds }: Round, workerMegabytes: number): string[] {
  const coresFor = (microseconds: number): number =>
    Math.ceil((SIZED_RATE * microseconds) / 1e6 / SIZED_UTILIZATION);
  const workers = coresFor(cpuMicroseconds);
  return [
    figure(workers),
    figure(coresFor(redisMicroseconds)),
    figure((workers * workerMegabytes) / 1024, 1),
  ];
}
