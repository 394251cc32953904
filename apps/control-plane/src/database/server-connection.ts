import { PrismaPg } from '@prisma/adapter-pg';
import { messageOf, UserError, type Logger } from '@weir/runtime';
import { unescape } from 'node:querystring';
import { Client, escapeIdentifier, type ClientConfig } from 'pg';
import type { ControlPlaneSettings } from '../settings';
import type { Connection, SqlSession } from './connection';
import { chooseSchema } from './schema';
import { TLS_PARAMETERS, tlsAttempts } from './tls';

const CONNECT_TIMEOUT_MS = 5000;

// Prisma sends times without a zone. And a transaction that waited for a lock must see what its last holder wrote.
const SESSION_SETTINGS = "SET timezone = 'UTC'; SET default_transaction_isolation = 'read committed'";

/** Separates the parameters that Weir reads itself from the URL that `pg` gets. `URL` can't parse one without a host. */
function splitUrl(url: string): { connectionString: string; parameters: Record<string, string | undefined> } {
  const [base, ...query] = url.split('?');
  const pairs = query
    .join('?')
    .split('&')
    .map((text) => ({ text, parts: text.split('=').map((part) => unescape(part)) }));
  const forPg = pairs.filter(({ parts: [name = ''] }) => !TLS_PARAMETERS.includes(name));
  return {
    connectionString: `${base}?${forPg.map(({ text }) => text).join('&')}`,
    parameters: Object.fromEntries(pairs.map(({ parts: [name = '', ...value] }) => [name, value.join('=')])),
  };
}

/** Connects with the first config that the server accepts. */
async function connect(configs: readonly ClientConfig[]): Promise<{ client: Client; config: ClientConfig }> {
  const reasons = new Set<string>();
  for (const config of configs) {
    try {
      // A lost connection also fails the query in progress, which reports it.
      const client = new Client(config).on('error', () => undefined);
      await client.connect();
      return { client, config };
    } catch (error) {
      const reason = messageOf(error);
      // A server without TLS is no fault where plain text is allowed too.
      if (configs.length === 1 || !reason.includes('does not support SSL')) reasons.add(reason);
      if (reason.includes('timeout')) break;
    }
  }
  const reason = [...reasons].join('; ');
  const hint = reason.includes('certificate') ? 'the host, sslmode and sslrootcert in ' : '';
  throw new UserError(`Cannot connect to Postgres: ${reason}. Check ${hint}DATABASE_URL.`);
}

/** Runs one transaction, and closes the connection. */
async function transact<Result>(
  client: Client,
  work: (session: SqlSession) => Promise<Result>,
): Promise<Result> {
  try {
    await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
    const result = await work({
      runScript: (script) => client.query(script),
      query: (sql, values) => client.query(sql, values),
    });
    await client.query('COMMIT');
    return result;
  } finally {
    await client.end();
  }
}

function configsOf(connectionString: string, attempts: ClientConfig['ssl'][]): ClientConfig[] {
  // libpq ignores sslmode on a Unix socket.
  const isSocket = /^[^?]*(\/\/|@)%2F|[?&]host=(\/|%2F)/i.test(connectionString);
  return (isSocket ? [false] : attempts).map((ssl) => ({
    connectionString,
    ssl,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    application_name: 'weir',
  }));
}

export async function serverConnection(
  url: string,
  settings: ControlPlaneSettings,
  log: Logger,
): Promise<Connection> {
  const { connectionString, parameters } = splitUrl(url);
  // The pool keeps to whichever of TLS and plain text this first connection settles on.
  const { client, config } = await connect(configsOf(connectionString, tlsAttempts(parameters, settings)));
  const schema = await transact(client, (session) => chooseSchema(session, parameters.schema, log)).catch(
    (error: unknown) => {
      throw new UserError(`Cannot use the database: ${messageOf(error)}.`);
    },
  );
  // Prisma qualifies its own queries with the schema. Migrations and raw SQL go by the search path.
  const searchPath = `search_path = ${escapeIdentifier(schema.name)}`;
  const sessionSettings = schema.isCurrent ? SESSION_SETTINGS : `${SESSION_SETTINGS}; SET ${searchPath}`;

  return {
    adapter: new PrismaPg(
      // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the pool awaits it, whatever its types say
      { ...config, onConnect: (pooled) => pooled.query(sessionSettings) },
      { schema: schema.name },
    ),
    requestedSchema: schema.requested,
    inTransaction: async (work) =>
      transact((await connect([config])).client, async (session) => {
        await session.runScript(`SET LOCAL ${searchPath}`);
        await work(session);
      }),
    // Prisma ends the pool that its adapter made.
    close: () => Promise.resolve(),
  };
}
