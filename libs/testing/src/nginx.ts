import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from './ports';
import { scratchDirectory } from './processes';
import { startWebServer, type WebServer } from './web-server';

/** Runs nginx in one process. `httpBlock` gives the inside of `http {}`, and `mainBlock` stands before it. */
export async function startNginx(
  httpBlock: (port: number) => string,
  mainBlock: string = '',
): Promise<WebServer> {
  const port = await freePort();
  const directory = scratchDirectory();
  chmodSync(directory.path, 0o755);
  const temporaryPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const file = join(directory.path, 'nginx.conf');
  writeFileSync(
    file,
    `${mainBlock}
    daemon off; master_process off; pid nginx.pid; error_log stderr;
    events { worker_connections 4096; }
    http { access_log off; ${temporaryPaths.join(' ')}
      ${httpBlock(port)}
    }`,
  );
  return startWebServer('nginx', ['-p', directory.path, '-c', file, '-e', 'stderr'], port, directory);
}
