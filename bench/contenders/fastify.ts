import { freePort, TestProcess } from '@weir/testing';
import { join } from 'node:path';
import type { Lab } from '@weir/e2e';
import { pinToContenderCore } from '../rig/machine';
import { LIMIT_HEADERS, type Contender } from '../rig/measure';
import { WORKLOADS } from '../workloads';

export async function startFastify(lab: Lab, upstream: string): Promise<Contender> {
  const redis = await lab.redis();
  const port = await freePort();
  const options = JSON.stringify({ port, redisUrl: redis.url, upstream, workloads: WORKLOADS });
  const server = lab.adopt(
    new TestProcess(process.execPath, [join(__dirname, '../peers/fastify.mjs'), options]),
  );
  await server.until('Fastify listens', () => server.stdout.includes('listening'));
  const url = `http://127.0.0.1:${port}`;
  return {
    name: 'Fastify + Redis',
    urls: { proxy: url },
    headers: LIMIT_HEADERS.filter((header) => header.startsWith('X-')),
    pids: [pinToContenderCore(server.child.pid)],
    redisPids: [pinToContenderCore(redis.pid())],
  };
}
