export { createMemoryLimiter, type MemoryLimiter } from './memory/memory-limiter';
export { createRedisLimiter } from './redis/create';
export type * from './types';
