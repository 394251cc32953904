import { freePort, startNginx, type RedisServer } from '@weir/testing';
import { join } from 'node:path';
import type { Everything, Lab } from '../../harness';
import { makeCertificate } from '../../process/test/certificates';

export interface Installation extends Everything {
  upstream: string;
  redis: RedisServer;
  /** The file of the certificate that `url` is served with. */
  certificate: string;
}

/**
 * Weir as it is deployed: Postgres, Redis, a control plane and two nodes, behind nginx.
 * `url` is the console over TLS, and `proxyUrl` leads to each node in turn.
 */
export async function startInstallation(lab: Lab): Promise<Installation> {
  const [postgres, redis, upstream] = [await lab.postgres(), await lab.redis(), await lab.upstream()];
  const REDIS_URL = redis.url;
  const DATABASE_URL = await postgres.createDatabase();
  const plane = await lab.controlPlane({ REDIS_URL, DATABASE_URL, WEIR_TRUSTED_PROXIES: '127.0.0.1' });
  const nodes = await Promise.all([lab.dataPlane({ REDIS_URL }), lab.dataPlane({ REDIS_URL })]);

  const directory = makeCertificate(lab.directory(), '127.0.0.1');
  const certificate = join(directory, 'cert.pem');
  const tlsPort = await freePort();
  const nginx = await startNginx(
    (port) => `
      client_max_body_size 0;
      proxy_http_version 1.1;
      upstream nodes { ${nodes.map(({ proxyUrl }) => `server ${new URL(proxyUrl).host};`).join(' ')} }
      server {
        listen 127.0.0.1:${tlsPort} ssl;
        ssl_certificate ${certificate};
        ssl_certificate_key ${join(directory, 'key.pem')};
        proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        proxy_set_header X-Forwarded-Proto $scheme;
        location / { proxy_pass ${plane.url}; }
      }
      server {
        listen 127.0.0.1:${port};
        proxy_set_header Host $http_host;
        location / { proxy_pass http://nodes; }
      }`,
  );
  return {
    ...nodes[0],
    ...plane,
    url: `https://127.0.0.1:${tlsPort}`,
    proxyUrl: lab.adopt(nginx).url,
    upstream: upstream.url,
    redis,
    certificate,
    metric: async (series) => (await nodes[0].metric(series)) + (await nodes[1].metric(series)),
    async runs(service, version) {
      for (const node of nodes) await node.runs(service, version);
    },
  };
}
