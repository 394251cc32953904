export { startHaproxy } from './haproxy';
export { startNginx } from './nginx';
export { freePort } from './ports';
export { startPostgres, type Postgres } from './postgres';
export { scratchDirectory, TestProcess } from './processes';
export { startRedis, type RedisServer } from './redis';
export { startTlsRedis } from './redis-tls';
export * from './redis-topologies';
export { waitFor } from './wait-for';
