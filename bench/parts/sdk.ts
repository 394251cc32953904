// An Express and a Nest application: with no limiter, with the packed SDK, and with their usual limiters on Redis.
import { freePort, TestProcess, type RedisServer } from '@weir/testing';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '@weir/e2e';
import { install, stopControlPlane } from '../contenders/weir';
import { pinToContenderCore } from '../rig/machine';
import { LIMIT_HEADERS, underLoad, type Contender } from '../rig/measure';
import { figure, rough, table } from '../rig/report';
import { interleave, median, medianRatio, type BenchmarkCase, type Round } from '../rig/rounds';
import { ensure, type Run } from '../rig/run';
import { BUSY, MANY, quotaDocument, SERVICE } from '../workloads';

const PEERS = { Express: 'express-rate-limit', Nest: '@nestjs/throttler' };
type Framework = keyof typeof PEERS;

const HEADERS = {
  none: [],
  sdk: LIMIT_HEADERS,
  peer: LIMIT_HEADERS.filter((header) => header.startsWith('X-')),
};
/** An application serves few requests a second, so its code takes long to compile, and the traffic sample to thin out. */
const WARM_UP_SECONDS = { first: 4, again: 1 };

/**
 * A caller is busy only from its 21st request after a pause. At an application's pace that would be over a quarter of a
 * round, so each contender's rounds follow a second that isn't measured.
 */
function withLeadIn({ name, run }: BenchmarkCase<Round>): BenchmarkCase<Round> {
  return { name, run: (seconds) => run(1).then(() => run(seconds)) };
}

/** Beside the peers, so that it finds the same Express and Nest as they do. */
function unpackSdk(lab: Lab): void {
  const packed = execFileSync(process.execPath, [
    join(__dirname, '../../tools/pack-sdk.mjs'),
    lab.directory(),
  ]);
  const folder = join(__dirname, '../node_modules/weir-sdk');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  execFileSync('tar', ['-xzf', packed.toString().trim(), '-C', folder, '--strip-components=1']);
}

async function startApplication(
  lab: Lab,
  framework: Framework,
  limiter: keyof typeof HEADERS,
  redis: RedisServer,
): Promise<Contender & { stop(): Promise<unknown> }> {
  const port = await freePort();
  const options = {
    framework,
    limiter,
    port,
    redisUrl: redis.url,
    service: SERVICE,
    workloads: [BUSY, MANY],
  };
  const server = lab.adopt(
    new TestProcess(process.execPath, [
      // V8 shrinks a heap that has waited for its turn, and then collects it six times as often as under lasting load.
      '--no-memory-reducer',
      join(__dirname, '../peers/applications.mjs'),
      JSON.stringify(options),
    ]),
  );
  await server.until(`${framework} listens`, () => server.stdout.includes('listening'));
  return {
    name: { none: 'no limiter', sdk: 'weir-sdk', peer: PEERS[framework] }[limiter],
    urls: { proxy: `http://127.0.0.1:${port}` },
    headers: HEADERS[limiter],
    pids: [pinToContenderCore(server.child.pid)],
    redisPids: limiter === 'none' ? [] : [pinToContenderCore(redis.pid())],
    audit: () => Promise.resolve(ensure(server.stderr === '', server.stderr)),
    stop: () => server.stop(),
  };
}

export async function sdk({ lab, report, effort }: Run): Promise<void> {
  unpackSdk(lab);
  const installation = await install(lab, quotaDocument());
  const [weirRedis, peerRedis] = [installation.store.primaries[0]!, await lab.redis()];
  await installation.controlPlane.process.until('the delivery', async () => {
    const path = `/tenants/default/services/${SERVICE}/delivery`;
    return (await installation.controlPlane.api.must<{ delivered: boolean }>('GET', path)).delivered;
  });
  await stopControlPlane(installation);

  const rows: string[][] = [];
  for (const framework of ['Express', 'Nest'] as const) {
    const plain = await startApplication(lab, framework, 'none', peerRedis);
    const weir = await startApplication(lab, framework, 'sdk', weirRedis);
    const peer = await startApplication(lab, framework, 'peer', peerRedis);
    for (const workload of [BUSY, MANY]) {
      const isBusy = workload === BUSY;
      const contenders = isBusy ? [weir, peer, plain] : [weir, peer];
      const title = `${framework}, ${workload.title}`;
      const results = await interleave(
        title,
        contenders.map((each) => withLeadIn(underLoad(lab, each, 'proxy', workload))),
        // The busy target leaves a few percent, which takes more rounds to tell.
        { ...effort, seconds: 1, rounds: isBusy ? 4 * effort.rounds - 3 : effort.rounds },
        isBusy ? WARM_UP_SECONDS.first : WARM_UP_SECONDS.again,
      );
      const [ofWeir = [], ofPeer = [], ofPlain] = results;
      if (ofPlain) report.atLeast(`SDK, throughput kept, ${title}`, medianRatio(ofWeir, ofPlain), 0.9, '×');
      else report.atLeast(`SDK against ${peer.name}, ${title}`, medianRatio(ofWeir, ofPeer), 1, '×');
      for (const [index, rounds] of results.entries()) {
        const cpu = (['cpuMicroseconds', 'redisMicroseconds'] as const).map((field) =>
          figure(median(rounds, field), 1),
        );
        const ratio = `${figure(medianRatio(ofWeir, rounds), 2)}×`;
        rows.push([title, contenders[index]!.name, rough(median(rounds, 'perSecond')), ratio, ...cpu]);
      }
    }
    await Promise.all([plain, weir, peer].map((each) => each.stop()));
  }
  report.section(
    'The SDK',
    table(['Application', 'Limiter', 'Requests/s', 'The SDK has', 'CPU µs', 'Redis µs'], rows),
  );
}
