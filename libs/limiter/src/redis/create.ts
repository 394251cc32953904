import type { Logger } from '@weir/runtime';
import { systemClock } from './batching/clock';
import { RedisStore } from './protocol/redis-store';
import { RedisLimiter } from './redis-limiter';

export interface RedisLimiterOptions {
  url: string;
  storeTimeoutMs: number;
  log: Logger;
}

/** Connects in the background, and decides from the start, with Redis or without. */
export function createRedisLimiter({ url, storeTimeoutMs, log }: RedisLimiterOptions): RedisLimiter {
  return new RedisLimiter({ store: new RedisStore(url, log), clock: systemClock, storeTimeoutMs, log });
}
