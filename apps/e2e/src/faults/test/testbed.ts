import { waitFor, type Postgres } from '@weir/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lab, type ControlPlane, type DataPlane } from '../../harness';
import { startBalancer } from './balancer';
import { startBareServer } from './control';
import { long, nodeSettings } from './pace';
import { LoadGenerator } from './traffic';

/** Both divide by the three workers, so no share is rounded up. */
export const BUCKET = { perSecond: 30, burst: 15 };
/** More than any run spends, and refilled so slowly that what is missing is what was charged. */
export const LEDGER = { amount: 30_000, days: 31 };

const overloaded = (onStoreFailure: string) => ({
  limit: { rate: `${BUCKET.perSecond}/s`, burst: BUCKET.burst },
  onStoreFailure,
});
const ledger = { limit: `${LEDGER.amount}/${LEDGER.days}d` };

/** Each has a path of its name. `quiet` asks Redis every time, and `busy` runs on leases. */
export const RULES = {
  local: { rule: overloaded('local'), perSecond: 120 },
  allow: { rule: overloaded('allow'), perSecond: 60 },
  deny: { rule: overloaded('deny'), perSecond: 75 },
  quiet: { rule: ledger, perSecond: 20 },
  busy: { rule: ledger, perSecond: 125 },
};

/** A whole installation: Postgres, a control plane, and nodes of one and of two workers behind the shipped balancer. */
export class Testbed {
  postgres: Postgres;
  plane: ControlPlane;
  nodes: DataPlane[];
  url: string;
  /** A bare server behind a balancer of its own. Only the long form, which judges speed, has one. */
  controlUrl: string | undefined;
  /** How often each request reached the upstream. */
  readonly arrivals = new Map<string, number>();

  constructor(readonly lab: Lab) {}

  /** With two URLs, each node gets its own. */
  async start(...redisUrls: string[]): Promise<this> {
    const { lab, arrivals } = this;
    const upstream = await lab.upstream((request, response) => {
      const id = String(request.headers['x-request-id']);
      arrivals.set(id, (arrivals.get(id) ?? 0) + 1);
      request.resume().on('end', () => response.end('ok'));
    });
    this.postgres = await lab.postgres();
    this.plane = await lab.controlPlane({
      DATABASE_URL: await this.postgres.createDatabase(),
      WEIR_LOCATIONS: redisUrls.map((url, index) => `at${index}=${url}`).join(' '),
    });
    const rules = Object.entries(RULES).map(([name, { rule }]) => ({
      name,
      match: { path: `/${name}` },
      by: 'apiKey',
      ...rule,
    }));
    await this.plane.api.publish({ service: 'shop', upstream: upstream.url, rules });
    this.nodes = await Promise.all(
      [1, 2].map((WEIR_WORKERS, index) =>
        lab.dataPlane({
          ...nodeSettings,
          WEIR_WORKERS,
          WEIR_LOCATION: `at${index % redisUrls.length}`,
          REDIS_URL: redisUrls[index % redisUrls.length],
          WEIR_TRUSTED_PROXIES: '127.0.0.1',
        }),
      ),
    );
    const names = this.nodes.map(({ proxyUrl }, index) => [`data-plane-${index + 1}`, proxyUrl]);
    this.url = lab.adopt(await startBalancer(Object.fromEntries(names))).url;
    if (long) {
      const bare = await startBareServer(lab);
      this.controlUrl = lab.adopt(await startBalancer({ 'data-plane-1': bare, 'data-plane-2': bare })).url;
    }
    await Promise.all(this.nodes.map((node) => node.runs('default/shop', 1)));
    // Warms the processes up. Meanwhile each worker counts the others, which sets its share.
    const [traffic, control] = [this.traffic(), this.controlTraffic()];
    await traffic.runFor(1500);
    await Promise.all([traffic.stop(), control?.stop()]);
    return this;
  }

  /** A new caller's requests under every rule. The long form keeps its rate whatever happens. */
  traffic(url = this.url): LoadGenerator {
    const flows = Object.entries(RULES).map(([name, { perSecond }]) => ({
      name,
      url: `${url}/${name}`,
      perSecond,
    }));
    return new LoadGenerator(flows, long ? Infinity : 30);
  }

  controlTraffic(): LoadGenerator | undefined {
    return this.controlUrl ? this.traffic(this.controlUrl) : undefined;
  }

  /** Starts a node that has ended again, on its ports and its data. */
  async revive(node: DataPlane): Promise<void> {
    this.nodes[this.nodes.indexOf(node)] = await this.lab.dataPlane(node.settings);
  }

  async untilStoreIs(state: 'there' | 'away'): Promise<void> {
    for (const node of this.nodes) {
      await waitFor(`Redis to be ${state} for a node`, async () => {
        // A scrape costs as much as many requests.
        await sleep(100);
        return (await node.metric('weir_store_available')) === Number(state === 'there');
      });
    }
  }

  /** What Redis holds a caller to have used of a ledger. */
  async charged(rule: string, apiKey: string): Promise<number> {
    const body = JSON.stringify({ service: 'shop', path: `/${rule}`, apiKey, cost: 0 });
    const response = await fetch(`${this.nodes[0].checkUrl}/v1/check`, { method: 'POST', body });
    return LEDGER.amount - (await response.json()).limits[0].remaining;
  }
}

export const workerPids = ({ process }: DataPlane) =>
  [...process.stderr.matchAll(/"workerPid":(\d+)/g)].map(([, pid]) => Number(pid));
