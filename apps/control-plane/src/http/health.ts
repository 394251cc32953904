import type { FastifyInstance } from 'fastify';
import { databaseUnavailable, type Database } from '../database/database';

/** Health leaves the database out: restarting the process would not bring that back. */
export function serveHealth(server: FastifyInstance, database: Database): void {
  server.get('/healthz', () => ({ status: 'ok' }));
  server.get('/readyz', async () => {
    if (!(await database.isAvailable())) throw databaseUnavailable();
    return { status: 'ok' };
  });
}
