import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { acceptsConnections, freePort } from './ports';
import { scratchDirectory, TestProcess } from './processes';

export interface Haproxy {
  port: number;
  url: string;
  process: TestProcess;
  stop(): Promise<void>;
}

/** Runs HAProxy in one thread. `sections` gives the config after its `global` and `defaults`. */
export async function startHaproxy(sections: (port: number) => string): Promise<Haproxy> {
  const port = await freePort();
  const directory = scratchDirectory();
  const file = join(directory.path, 'haproxy.cfg');
  writeFileSync(
    file,
    `global
      nbthread 1
      maxconn 400
    defaults
      timeout connect 10s
      timeout client 600s
      timeout server 600s
    ${sections(port)}\n`,
  );
  // Debian keeps HAProxy in /usr/sbin, which is not on an ordinary user's PATH.
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const server = new TestProcess('haproxy', ['-db', '-f', file], { env });
  await server.until('HAProxy is ready', () => acceptsConnections(port));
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
