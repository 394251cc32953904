import { createEgress, OverflowingResolver, type Egress } from '@weir/egress';
import type { Limiter } from '@weir/limiter';
import {
  createMember,
  logDecisions,
  type Certificate,
  type ConfigSource,
  type Member,
  type Reporting,
  type WorkerIdentity,
} from '@weir/node';
import { listen, type Logger } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { createCheckServer, createGrpcServer } from './decisions';
import { drainInTurn, type Listener } from './listener';
import { createRegistry } from './metrics/registry';
import { createProxy, type ProxyListener } from './proxy';
import type { Settings } from './settings';

/** One process of a node: an engine, with the proxy, check and gRPC listeners. */
export class Worker {
  readonly member: Member;
  /** Absent where no control plane would collect the reports. */
  reporting: Reporting | undefined;
  private readonly resolver = new OverflowingResolver();
  private readonly egress: Egress;
  private serving:
    { config: ConfigSource; registry: Registry; proxy: ProxyListener; listeners: Listener[] } | undefined;
  private draining = false;

  constructor(
    readonly settings: Settings,
    identity: WorkerIdentity,
    limiter: Limiter,
    log: Logger,
  ) {
    const { WEIR_HOST, WEIR_CHECK_HOST, WEIR_LOCATION: location } = settings;
    this.egress = createEgress({
      allow: settings.WEIR_UPSTREAM_ALLOW,
      ownSockets: [
        { host: WEIR_HOST, port: settings.WEIR_PROXY_PORT },
        { host: WEIR_CHECK_HOST, port: settings.WEIR_CHECK_PORT },
        { host: WEIR_CHECK_HOST, port: settings.WEIR_GRPC_PORT },
      ],
      lookUp: (host) => this.resolver.lookUp(host),
    });
    const { WEIR_TRUSTED_PROXIES: trustedProxies } = settings;
    this.member = createMember({
      ...identity,
      location,
      limiter,
      log,
      trustedProxies,
      clientIpHeader: settings.WEIR_CLIENT_IP_HEADER,
      fetch: this.egress.fetch,
    });
  }

  get registry(): Registry | undefined {
    return this.serving?.registry;
  }

  /** Listens on all three ports. `scrape` gives the whole node's metrics, where it has other workers. */
  async serve(
    config: ConfigSource,
    tls: Certificate | undefined,
    scrape?: () => Promise<string>,
  ): Promise<void> {
    const { settings, egress } = this;
    const { engine, limiter, log } = this.member;
    logDecisions(this.member, settings.WEIR_DECISION_LOG);
    const proxy = createProxy({
      engine,
      egress,
      log,
      tls,
      maxInFlight: settings.WEIR_MAX_IN_FLIGHT,
      proxyProtocol: settings.WEIR_PROXY_PROTOCOL,
      clientIpHeader: settings.WEIR_CLIENT_IP_HEADER,
    });
    const registry = createRegistry({ engine, limiter, config, proxy });
    const health = {
      ready: () => config.ready() && !this.draining,
      metrics: scrape ?? (() => registry.metrics()),
    };
    const token = settings.WEIR_CHECK_TOKEN;
    const grpc = createGrpcServer({ engine, token, log });
    const check = createCheckServer({ engine, health, token, log });
    this.serving = { config, registry, proxy, listeners: [proxy, grpc, check] };

    await listen(proxy.server, settings.WEIR_HOST, settings.WEIR_PROXY_PORT, 'WEIR_HOST and WEIR_PROXY_PORT');
    const { WEIR_CHECK_HOST: host } = settings;
    await listen(grpc.server, host, settings.WEIR_GRPC_PORT, 'WEIR_CHECK_HOST and WEIR_GRPC_PORT');
    await listen(check.server, host, settings.WEIR_CHECK_PORT, 'WEIR_CHECK_HOST and WEIR_CHECK_PORT');
  }

  /** New connections get this certificate. Open ones go on as they are. */
  useCertificate(certificate: Certificate): void {
    this.serving?.proxy.setSecureContext(certificate);
  }

  async close(): Promise<void> {
    this.draining = true;
    await sleep(this.settings.WEIR_DRAIN_DELAY_MS);
    // One after another, so that the check port says "not ready" for as long as the others drain.
    await drainInTurn(this.serving?.listeners ?? [], this.settings.WEIR_DRAIN_TIMEOUT_MS);
    this.resolver.close();
    await Promise.all([this.member.limiter.close(), this.reporting?.close()]);
    await this.serving?.config.close();
  }
}
