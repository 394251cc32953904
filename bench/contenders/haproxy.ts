import type { Lab } from '@weir/e2e';
import { startHaproxy } from '@weir/testing';
import { pinToContenderCore } from '../rig/machine';
import type { Contender } from '../rig/measure';
import { WORKLOADS } from '../workloads';

/** Counts in its own memory and sends no limit headers. */
export async function startStickTables(lab: Lab, upstream: string): Promise<Contender> {
  const backends = WORKLOADS.map(
    ({ rule, amount, windowSeconds }) => `
    backend ${rule}
      mode http
      stick-table type string len 48 size 200k expire 1h store gpc0,gpc0_rate(${windowSeconds}s)
      http-request track-sc0 req.hdr(x-api-key)
      http-request deny deny_status 429 if { sc0_gpc0_rate ge ${amount} }
      http-request sc-inc-gpc0(0)
      http-reuse always
      server api ${new URL(upstream).host}`,
  );
  const routes = WORKLOADS.map(({ rule }) => `use_backend ${rule} if { path_beg /v1/${rule}/ }`);
  const haproxy = lab.adopt(
    await startHaproxy(
      (port) => `
      frontend clients
        mode http
        bind 127.0.0.1:${port}
        option forwardfor
        ${[...routes, ...backends].join('\n')}`,
    ),
  );
  return {
    name: 'HAProxy stick table, not shared',
    urls: { proxy: haproxy.url },
    headers: [],
    pids: [pinToContenderCore(haproxy.process.child.pid)],
    redisPids: [],
  };
}
