import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';

/** Writes `cert.pem` and `key.pem` for the common name `name` into `directory`, which it returns. */
export function makeCertificate(directory: string, name: string, type: 'ec' | 'ed25519' = 'ec'): string {
  mkdirSync(directory, { recursive: true });
  const curve = type === 'ec' ? ' -pkeyopt ec_paramgen_curve:P-256' : '';
  const request = `req -x509 -newkey ${type}${curve} -nodes -days 2 -subj /CN=${name} -keyout key.pem -out cert.pem`;
  execFileSync('openssl', request.split(' '), { cwd: directory, stdio: 'ignore' });
  return directory;
}

export function tlsSettings(directory: string): { WEIR_TLS_CERT: string; WEIR_TLS_KEY: string } {
  return { WEIR_TLS_CERT: join(directory, 'cert.pem'), WEIR_TLS_KEY: join(directory, 'key.pem') };
}

/** The common names that four new connections are shown, which is enough to reach both of two workers. */
export async function namesServed(proxyUrl: string): Promise<string> {
  const names = new Set<unknown>();
  for (let left = 4; left > 0; left--) {
    const socket = connect({
      host: '127.0.0.1',
      port: Number(new URL(proxyUrl).port),
      rejectUnauthorized: false,
    });
    await once(socket, 'secureConnect');
    names.add(socket.getPeerCertificate().subject.CN);
    socket.destroy();
  }
  return [...names].join();
}
