import type { SqlDriverAdapterFactory } from '@prisma/driver-adapter-utils';

/** Plain SQL in one transaction. Prisma cannot run a script of several statements. */
export interface SqlSession {
  runScript(script: string): Promise<unknown>;
  query<Row extends object>(sql: string, values?: unknown[]): Promise<{ rows: Row[] }>;
}

/** A Postgres server, or the embedded one. */
export interface Connection {
  adapter: SqlDriverAdapterFactory;
  /** The schema that a server was asked for. */
  requestedSchema?: string;
  inTransaction(work: (session: SqlSession) => Promise<void>): Promise<void>;
  close(): Promise<void>;
}
