import type { PGlite } from '@electric-sql/pglite';
import type { SqlDriverAdapter, SqlDriverAdapterFactory, Transaction } from '@prisma/driver-adapter-utils';
import { PrismaPGlite } from 'pglite-prisma-adapter';
import type { EmbeddedPostgres } from './embedded-postgres';

const ROLLBACK = new Error('Prisma rolled the transaction back');

/** The package's adapter converts values and errors. Its transactions are replaced: they report a failed commit as done. */
export function prismaAdapter(database: EmbeddedPostgres): SqlDriverAdapterFactory {
  const over = (query: PGlite['query']): Promise<SqlDriverAdapter> =>
    new PrismaPGlite({ query } as PGlite).connect();

  function startTransaction(): Promise<Transaction> {
    return new Promise((started, failed) => {
      const outcome = database.transaction(async (tx) => {
        const queryable = await over((...args) => database.explaining(tx.query(...args)));
        await new Promise<void>((commit, rollBack) =>
          started({
            provider: queryable.provider,
            adapterName: queryable.adapterName,
            options: { usePhantomQuery: true },
            queryRaw: (query) => queryable.queryRaw(query),
            executeRaw: (query) => queryable.executeRaw(query),
            commit() {
              commit();
              return outcome;
            },
            rollback() {
              rollBack(ROLLBACK);
              return outcome.catch(() => {});
            },
          }),
        );
      });
      outcome.catch(failed);
    });
  }

  return {
    provider: 'postgres',
    adapterName: 'pglite-prisma-adapter',
    async connect() {
      const adapter = await over((...args) => database.use((postgres) => postgres.query(...args)));
      return Object.assign(adapter, { startTransaction });
    },
  };
}
