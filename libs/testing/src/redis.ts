import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from './ports';
import { scratchDirectory, TestProcess } from './processes';

export interface RedisServer {
  port: number;
  url: string;
  /** The arguments that redis-cli needs in addition to the port. */
  cliOptions?: string[];
  pid(): number | undefined;
  /** Suspends the process, and leaves its connections open. */
  freeze(): void;
  thaw(): void;
  kill(): Promise<void>;
  /** Starts it again on the same port: empty, unless its configuration persists data. */
  restart(): Promise<void>;
  /** Ends it and removes its files. */
  stop(): Promise<void>;
}

export interface RedisOptions {
  /** Further lines of redis.conf, which win over the defaults. */
  config?: (port: number) => string[];
  sentinel?: boolean;
}

export async function startRedis({ config, sentinel }: RedisOptions = {}): Promise<RedisServer> {
  const port = await freePort();
  const directory = scratchDirectory();
  const file = join(directory.path, 'redis.conf');
  const defaults = [
    `port ${port}`,
    'bind 127.0.0.1',
    `dir "${directory.path}"`,
    ...(sentinel ? [] : ['save ""']),
  ];
  writeFileSync(file, [...defaults, ...(config?.(port) ?? []), ''].join('\n'));

  async function launch(): Promise<TestProcess> {
    const started = new TestProcess('redis-server', [file, ...(sentinel ? ['--sentinel'] : [])]);
    await started.until('Redis is ready', () =>
      /Ready to accept connections|Sentinel ID is/i.test(started.output),
    );
    return started;
  }

  let server = await launch();
  const kill = async (): Promise<void> => void (await server.stop('SIGKILL'));
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    pid: () => server.child.pid,
    freeze: () => server.signal('SIGSTOP'),
    thaw: () => server.signal('SIGCONT'),
    kill,
    async restart() {
      await kill();
      server = await launch();
    },
    async stop() {
      await kill();
      directory.remove();
    },
  };
}
