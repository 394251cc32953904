import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { waitFor } from '@weir/testing';
import { createRedisLimiter } from '../redis/create';
import { log } from './claims';
import { drive } from './driver';

/** So long that a busy machine doesn't pass for an outage. */
const STORE_TIMEOUT_MS = 20_000;

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export async function started<Server extends { stop(): unknown }>(starting: Promise<Server>) {
  const server = await starting;
  cleanups.push(() => server.stop());
  return server;
}

export function startNode(url: string, storeTimeoutMs = STORE_TIMEOUT_MS) {
  const limiter = createRedisLimiter({ url, storeTimeoutMs, log });
  cleanups.push(() => limiter.close());
  return {
    limiter,
    ...drive(limiter),
    untilAvailable: (available: boolean) =>
      waitFor(
        `the store is ${available ? 'back' : 'away'}`,
        () => limiter.stats().storeAvailable === available,
      ),
  };
}

export async function readyNode(url: string, storeTimeoutMs?: number) {
  const node = startNode(url, storeTimeoutMs);
  expect(await node.limiter.ready(30_000)).toBe(true);
  return node;
}

/** Passes a connection on to Redis, and can drop it in place of the next reply. */
export async function startRelay(port: number) {
  const sockets = new Set<Socket>();
  let dropNextReply = false;
  const server = createServer((client) => {
    const redis = connect(port, '127.0.0.1');
    for (const [socket, other] of [
      [client, redis],
      [redis, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => other.destroy());
    }
    client.pipe(redis);
    redis.on('data', (data) => {
      if (dropNextReply) client.destroy();
      else client.write(data);
      dropNextReply = false;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `redis://127.0.0.1:${(server.address() as AddressInfo).port}`,
    loseNextReply: () => void (dropNextReply = true),
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
