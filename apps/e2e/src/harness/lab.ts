import {
  freePort,
  scratchDirectory,
  startPostgres,
  startRedis,
  waitFor,
  type Postgres,
  type RedisServer,
  type TestProcess,
} from '@weir/testing';
import type { RequestListener } from 'node:http';
import { ADMIN_TOKEN, Api } from './api';
import { statusOf } from './requests';
import { startUpstream, type Upstream } from './upstream';
import { spawnWeir, type Settings } from './weir';

interface Running {
  process: TestProcess;
  /** All that it was started with. Pass them again to restart it on the same ports and data. */
  settings: Settings;
}

export interface ControlPlane extends Running {
  url: string;
  /** As the admin. */
  api: Api;
}

export interface DataPlane extends Running {
  proxyUrl: string;
  checkUrl: string;
  grpcAddress: string;
  /** The sum of a metric's series whose line starts with `series`: a name, or a name with its first labels. */
  metric(series: string): Promise<number>;
  /** Waits until every worker enforces that version of `tenant/name`. */
  runs(service: string, version: number): Promise<void>;
}

export type Everything = ControlPlane & DataPlane;

/** Starts real servers and built Weir processes on loopback, and ends them all in `close`. */
export class Lab {
  private readonly cleanups: (() => unknown)[] = [];

  /** Has `close` stop something that was started elsewhere. */
  adopt<Server extends { stop(): unknown }>(server: Server): Server {
    this.cleanups.push(() => server.stop());
    return server;
  }

  directory(): string {
    const directory = scratchDirectory();
    this.cleanups.push(() => directory.remove());
    return directory.path;
  }

  async redis(): Promise<RedisServer> {
    return this.adopt(await startRedis());
  }

  async postgres(): Promise<Postgres> {
    return this.adopt(await startPostgres());
  }

  async upstream(answer?: RequestListener): Promise<Upstream> {
    return this.adopt(await startUpstream(answer));
  }

  async controlPlane(settings: Settings): Promise<ControlPlane> {
    const running = this.start(['control-plane'], { ...(await controlPlaneDefaults()), ...settings });
    return asControlPlane(running);
  }

  /** Resolves once the node is ready, or with `until: 'healthz'` as soon as it listens. */
  async dataPlane(
    settings: Settings,
    { config, until = 'readyz' }: { config?: string; until?: 'readyz' | 'healthz' } = {},
  ): Promise<DataPlane> {
    const args = ['data-plane', ...(config ? ['--config', config] : [])];
    return asDataPlane(this.start(args, { ...(await dataPlaneDefaults()), ...settings }), until);
  }

  /** `weir up`. Resolves once it has printed its welcome, so the sign-in link is in `process.output`. */
  async up(settings: Settings = {}, ...flags: string[]): Promise<Everything> {
    const defaults = { ...(await controlPlaneDefaults()), ...(await dataPlaneDefaults()) };
    const running = this.start(['up', ...flags], { ...defaults, ...settings });
    await running.process.until('the welcome', () => running.process.output.includes('Ctrl+C'));
    return { ...(await asControlPlane(running)), ...(await asDataPlane(running, 'readyz')) };
  }

  async close(): Promise<void> {
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
  }

  private start(args: string[], given: Settings): Running {
    const settings = { WEIR_DATA_DIR: this.directory(), ...given };
    const process = spawnWeir(args, settings);
    this.cleanups.push(() => process.stop('SIGKILL'));
    return { process, settings };
  }
}

export async function controlPlaneDefaults(): Promise<Settings> {
  return { WEIR_PORT: await freePort(), WEIR_ADMIN_TOKEN: ADMIN_TOKEN };
}

export async function dataPlaneDefaults(): Promise<Settings> {
  return {
    WEIR_PROXY_PORT: await freePort(),
    WEIR_CHECK_PORT: await freePort(),
    WEIR_GRPC_PORT: await freePort(),
    WEIR_WORKERS: 1,
    // A busy test machine must not look like a Redis outage. Tests of outages set their own.
    WEIR_STORE_TIMEOUT_MS: 10_000,
  };
}

async function asControlPlane(running: Running): Promise<ControlPlane> {
  const url = `http://127.0.0.1:${running.settings.WEIR_PORT}`;
  await running.process.until(
    'the control plane answers',
    async () => (await statusOf(`${url}/healthz`)) === 200,
  );
  return { ...running, url, api: new Api(url) };
}

async function asDataPlane(running: Running, route: string): Promise<DataPlane> {
  const { WEIR_PROXY_PORT, WEIR_CHECK_PORT, WEIR_GRPC_PORT } = running.settings;
  const checkUrl = `http://127.0.0.1:${WEIR_CHECK_PORT}`;
  await running.process.until(
    `/${route} answers`,
    async () => (await statusOf(`${checkUrl}/${route}`)) === 200,
  );

  async function metric(series: string): Promise<number> {
    const text = await (await fetch(`${checkUrl}/metrics`)).text();
    return text
      .split('\n')
      .filter((line) => line.startsWith(series) && /^\W/.test(line.slice(series.length)))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  return {
    ...running,
    proxyUrl: `http://127.0.0.1:${WEIR_PROXY_PORT}`,
    checkUrl,
    grpcAddress: `127.0.0.1:${WEIR_GRPC_PORT}`,
    metric,
    async runs(service, version) {
      const series = `weir_config_version{service="${service}"`;
      await waitFor(`${service} at version ${version}`, async () => (await metric(series)) === version);
    },
  };
}
