import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from './ports';
import { scratchDirectory } from './processes';
import { startWebServer, type WebServer } from './web-server';

/** Runs HAProxy in one thread. `sections` gives the config after its `global` and `defaults`. */
export async function startHaproxy(sections: (port: number) => string): Promise<WebServer> {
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
  return startWebServer('haproxy', ['-db', '-f', file], port, directory);
}
