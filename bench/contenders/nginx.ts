import { startNginx } from '@weir/testing';
import { join } from 'node:path';
import type { Lab } from '@weir/e2e';
import { pinToContenderCore } from '../rig/machine';
import { LIMIT_HEADERS, UPSTREAM_BODY, type CertificateFiles, type Contender } from '../rig/measure';
import { RESOURCES } from '../rig/requests';
import { WORKLOADS } from '../workloads';

const KEEP_ALIVE = 'keepalive_requests 1000000000; keepalive_timeout 600s;';

const LUA_MODULES = ['ndk_http', 'ngx_http_lua']
  .map((name) => `load_module /usr/lib/nginx/modules/${name}_module.so;`)
  .join('\n');
/** By default nginx would copy large bodies to disk, and read them 4 KB at a time. */
const STREAMING = `client_max_body_size 0; client_body_buffer_size 64k; proxy_request_buffering off;
  proxy_buffer_size 64k; proxy_buffers 4 64k; proxy_max_temp_file_size 0;`;

const proxyingTo = (upstream: string): string => `
  ${KEEP_ALIVE} ${STREAMING}
  upstream api { server ${new URL(upstream).host}; keepalive 128; ${KEEP_ALIVE} }
  proxy_http_version 1.1;
  proxy_set_header Connection "";
  proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
  proxy_set_header X-Forwarded-Proto $scheme;
  proxy_set_header X-Forwarded-Host $host;`;

/** The API behind every contender. It reads a request's body before it answers, and stays on the load's core. */
export async function startUpstream(lab: Lab): Promise<string> {
  const bodies = Object.entries(RESOURCES).map(
    ([name, { bytes, chunks }]) => `${name} = string.rep('~', ${bytes / (chunks || 1)})`,
  );
  const locations = Object.entries(RESOURCES).map(
    ([name, { bytes, chunks }]) => `location ~ /${name}$ {
      content_by_lua_block {
        ngx.req.read_body()
        ${chunks ? '' : `ngx.header.content_length = ${bytes}`}
        for _ = 1, ${chunks || 1} do ngx.print(bodies.${name}) end
      }
    }`,
  );
  const server = (port: number): string => `${KEEP_ALIVE}
    client_max_body_size 0; client_body_buffer_size 2m; default_type application/json;
    init_by_lua_block { bodies = { ${bodies.join(', ')} } }
    server {
      listen 127.0.0.1:${port};
      location ~ /42$ { return 200 '${UPSTREAM_BODY}'; }
      ${locations.join('\n')}
    }`;
  return lab.adopt(await startNginx(server, LUA_MODULES)).url;
}

export async function startNginxLua(lab: Lab, upstream: string, tls?: CertificateFiles): Promise<Contender> {
  const redis = await lab.redis();
  const limits = WORKLOADS.map((each) => `${each.rule} = { ${each.amount}, ${each.windowSeconds} }`);
  const http = (port: number): string => `${proxyingTo(upstream)}
    lua_package_path "${join(__dirname, '../peers')}/?.lua;;";
    init_by_lua_block { limit = require('nginx-limiter')(${redis.port}, { ${limits.join(', ')} }) }
    server {
      listen 127.0.0.1:${port} ${tls ? 'ssl' : ''};
      ${tls ? `ssl_certificate ${tls.cert}; ssl_certificate_key ${tls.key}; ssl_protocols TLSv1.3;` : ''}
      location /v1/auth/ {
        content_by_lua_block { limit(ngx.var.http_x_forwarded_uri); ngx.header.content_length = 0 }
      }
      location / { access_by_lua_block { limit(ngx.var.uri) } proxy_pass http://api; }
    }`;
  const nginx = lab.adopt(await startNginx(http, LUA_MODULES));
  return {
    name: 'nginx + Lua + Redis',
    urls: { 'forward auth': nginx.url, proxy: nginx.url.replace('http', tls ? 'https' : 'http') },
    headers: LIMIT_HEADERS,
    pids: [pinToContenderCore(nginx.process.child.pid)],
    redisPids: [pinToContenderCore(redis.pid())],
  };
}

/** Counts in its own memory and sends no limit headers: the ceiling for any limiter. */
export async function startLimitReq(lab: Lab, upstream: string): Promise<Contender> {
  const zones = WORKLOADS.map(({ rule, amount, windowSeconds }) => {
    const perMinute = Math.ceil((60 * amount) / windowSeconds);
    return `limit_req_zone $http_x_api_key zone=${rule}:32m rate=${perMinute}r/m;`;
  });
  const locations = WORKLOADS.map(
    ({ rule, amount }) =>
      `location /v1/${rule}/ { limit_req zone=${rule} burst=${amount} nodelay; proxy_pass http://api; }`,
  );
  const http = (port: number): string => `${proxyingTo(upstream)}
    limit_req_status 429; limit_req_log_level info; ${zones.join('\n')}
    server { listen 127.0.0.1:${port}; ${locations.join('\n')} }`;
  const nginx = lab.adopt(await startNginx(http));
  return {
    name: 'nginx `limit_req`, not shared',
    urls: { proxy: nginx.url },
    headers: [],
    pids: [pinToContenderCore(nginx.process.child.pid)],
    redisPids: [],
  };
}
