import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchDirectory } from './processes';
import { startRedis, type RedisOptions, type RedisServer } from './redis';

export const TLS_PASSWORD = 'p@ss/w:rd';

/** Makes a certificate, and returns a function that starts Redis servers which require TLS and a password. */
export async function tlsRedisStarter(): Promise<typeof startRedis> {
  const directory = scratchDirectory();
  const key = join(directory.path, 'key.pem');
  const certificate = join(directory.path, 'certificate.pem');
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=redis';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1'];
  await promisify(execFile)('openssl', [
    ...request.split(' '),
    ...names,
    '-keyout',
    key,
    '-out',
    certificate,
  ]);

  return async ({ config, sentinel }: RedisOptions = {}): Promise<RedisServer> => {
    const server = await startRedis({
      sentinel,
      config: (port) => [
        'port 0',
        `tls-port ${port}`,
        `tls-cert-file "${certificate}"`,
        `tls-key-file "${key}"`,
        `tls-ca-cert-file "${certificate}"`,
        'tls-auth-clients no',
        'tls-cluster yes',
        'tls-replication yes',
        `requirepass "${TLS_PASSWORD}"`,
        `masterauth "${TLS_PASSWORD}"`,
        ...(config?.(port) ?? []),
      ],
    });
    return {
      ...server,
      url: `rediss://:${encodeURIComponent(TLS_PASSWORD)}@127.0.0.1:${server.port}?ca=${encodeURIComponent(certificate)}`,
      cliOptions: ['--tls', '--cacert', certificate, '-a', TLS_PASSWORD],
      async stop() {
        await server.stop();
        directory.remove();
      },
    };
  };
}

/** Its `url` holds the password and names the certificate to trust. */
export async function startTlsRedis(): Promise<RedisServer> {
  return (await tlsRedisStarter())();
}
