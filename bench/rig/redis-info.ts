import { redisCommand, type RedisServer } from '@weir/testing';

async function numberAfter(redis: RedisServer, section: string, label: string): Promise<number> {
  return Number(RegExp(`^${label}(\\d+)`, 'm').exec(await redisCommand(redis, 'info', section))?.[1] ?? 0);
}

export const bytesUsed = (redis: RedisServer): Promise<number> =>
  numberAfter(redis, 'memory', 'used_memory:');

export const keysHeld = (redis: RedisServer): Promise<number> => numberAfter(redis, 'keyspace', 'db0:keys=');
