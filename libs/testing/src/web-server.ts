import { acceptsConnections } from './ports';
import { TestProcess, type ScratchDirectory } from './processes';

export interface WebServer {
  port: number;
  url: string;
  process: TestProcess;
  stop(): Promise<void>;
}

/** Resolves once the program listens on `port`. Stopping it removes `directory` too. */
export async function startWebServer(
  command: string,
  args: readonly string[],
  port: number,
  directory: ScratchDirectory,
): Promise<WebServer> {
  // Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH.
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const server = new TestProcess(command, args, { env });
  await server.until(`${command} is ready`, () => acceptsConnections(port));
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    process: server,
    async stop() {
      await server.stop('SIGKILL');
      directory.remove();
    },
  };
}
