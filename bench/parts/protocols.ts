import { join } from 'node:path';
import { freePort, TestProcess } from '@weir/testing';
import { checkBatch } from '../rig/requests';
import { startWeir, type WeirNode } from '../contenders/weir';
import { callEnvoyService } from '../rig/grpc';
import { pinToContenderCore } from '../rig/machine';
import { metered } from '../rig/measure';
import { figure, rough, table } from '../rig/report';
import { interleave, median, medianRatio, type BenchmarkCase, type Round } from '../rig/rounds';
import { ensure, type Run } from '../rig/run';
import { Wrk } from '../rig/wrk';
import { BUSY, MANY, quotaDocument, SERVICE, type Workload } from '../workloads';

export async function protocols(run: Run): Promise<void> {
  const weir = await startWeir(run.lab, quotaDocument());
  const bare = await startBareHttp2(run);
  const rows: string[][] = [];
  for (const workload of [BUSY, MANY]) {
    const cases = [
      json(run, weir, workload, 1),
      json(run, weir, workload, 100),
      grpc(weir, workload),
      bare(workload),
    ];
    const results = await interleave(workload.title, cases, { ...run.effort, seconds: 1 });
    const [grpcRounds, bareRounds] = results.slice(-2);
    const ratio = medianRatio(grpcRounds!, bareRounds!);
    run.report.atLeast(`gRPC against bare node:http2, ${workload.title}`, ratio, 0.65, '×');
    rows.push(
      ...results.map((rounds, index) => [
        workload.title,
        cases[index]!.name,
        rough(median(rounds, 'perSecond')),
        figure(median(rounds, 'cpuMicroseconds'), 1),
        figure(median(rounds, 'redisMicroseconds'), 1),
      ]),
    );
  }
  const columns = ['Workload', 'Way', 'Decisions/s', 'CPU µs', 'Redis µs'];
  run.report.section('JSON and gRPC', table(columns, rows));
}

/** A server that answers a constant shows how much of a gRPC call's cost is Node's HTTP/2. */
async function startBareHttp2({ lab }: Run): Promise<(workload: Workload) => BenchmarkCase<Round>> {
  const port = await freePort();
  const script = join(__dirname, '../peers/bare-http2.mjs');
  const server = lab.adopt(new TestProcess(process.execPath, [script, String(port)]));
  await server.until('the bare server listens', () => server.stdout.includes('listening'));
  const processes = { pids: [pinToContenderCore(server.child.pid)], redisPids: [] };
  return (workload) => {
    const load = callEnvoyService(`127.0.0.1:${port}`, workload);
    return { name: 'Bare node:http2', run: (seconds) => metered(processes, () => load(seconds)) };
  };
}

function json({ lab }: Run, weir: WeirNode, workload: Workload, size: number): BenchmarkCase<Round> {
  const requests = Array.from({ length: workload.callers / size }, (_, batch) => {
    const checks = checkBatch(workload, batch * size, size);
    const body = JSON.stringify(size === 1 ? checks[0] : checks);
    const head = `POST /v1/check HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json`;
    return `${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  });
  const wrk = new Wrk(lab, weir.node.checkUrl, requests, workload.callers);
  return audited(
    size === 1 ? 'JSON, one check' : `JSON, batches of ${size}`,
    weir,
    workload,
    async (seconds) => {
      const load = await wrk.run(seconds);
      ensure(load.refused === 0, `${load.refused} checks failed`);
      return { ...load, requests: load.requests * size };
    },
  );
}

function grpc(weir: WeirNode, workload: Workload): BenchmarkCase<Round> {
  return audited('gRPC', weir, workload, callEnvoyService(weir.node.grpcAddress, workload));
}

/** JSON and gRPC answer 200 whatever they decide, so the node's metrics must confirm that it allowed each. */
function audited(
  name: string,
  weir: WeirNode,
  { rule }: Workload,
  load: (seconds: number) => Promise<{ requests: number; seconds: number }>,
): BenchmarkCase<Round> {
  const series = `weir_rule_decisions_total{service="default/${SERVICE}",rule="${rule}",outcome="allowed"`;
  return {
    name,
    async run(seconds) {
      const before = await weir.node.metric(series);
      const round = await metered(weir, () => load(seconds));
      const allowed = (await weir.node.metric(series)) - before;
      ensure(allowed >= round.requests, `${name}: the rule allowed ${allowed} of ${round.requests}`);
      await weir.audit?.();
      return round;
    },
  };
}
