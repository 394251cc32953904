export { startHaproxy, type Haproxy } from './haproxy';
export { startNginx, type Nginx } from './nginx';
export { freePort } from './ports';
export { startPostgres, type Postgres } from './postgres';
export { scratchDirectory, TestProcess } from './processes';
export { startRedis, type RedisServer } from './redis';
export { startTlsRedis } from './redis-tls';
export * from './redis-topologies';
export { waitFor } from './wait-for';
