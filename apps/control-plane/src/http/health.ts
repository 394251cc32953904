import type { FastifyInstance } from 'fastify';
import { databaseUnavailable, type Database } from '../database/database';

/** `/healthz` ignores the database, since restarting this process would not bring it back. `/readyz` checks it. */
export function serveHealth(server: FastifyInstance, database: Database): void {
  server.get('/healthz', () => ({ status: 'ok' }));
  server.get('/readyz', async () => {
    if (!(await database.isAvailable())) throw databaseUnavailable();
    return { status: 'ok' };
  });
}
