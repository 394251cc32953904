import { waitFor } from '@weir/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';
import type { Testbed } from './testbed';

const EVERY_MS = 500;
const SERVICE = '/tenants/default/services/changing';

const quota = (service: string, amount: number) => ({
  service,
  rules: [{ name: 'all', by: 'all', limit: `${amount}/hour` }],
});

/** Keeps publishing versions of a second service, whatever happens. */
export class VersionPublisher {
  readonly failures: string[] = [];
  private readonly acknowledged: number[] = [];
  private stopped = false;
  private readonly running: Promise<void>;

  constructor(private readonly testbed: Testbed) {
    this.running = this.run();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.running;
  }

  /** Every version whose publish was acknowledged is in the history, and every worker runs the last. */
  async expectNothingLost(): Promise<void> {
    const { plane, nodes } = this.testbed;
    expect(this.acknowledged).not.toEqual([]);
    for (const version of this.acknowledged) {
      const { state } = await plane.api.must('GET', `${SERVICE}/versions/${version}`);
      expect(`${version} is ${state}`).toMatch(/is (live|superseded)$/);
    }
    const { liveVersion } = await plane.api.must('GET', SERVICE);
    expect(liveVersion).toBeGreaterThanOrEqual(this.acknowledged.at(-1));
    await Promise.all(nodes.map((node) => node.runs('default/changing', liveVersion)));
  }

  private async run(): Promise<void> {
    for (let amount = 1; !this.stopped; amount++) {
      await this.testbed.plane.api.publish(quota('changing', amount)).then(
        (version) => this.acknowledged.push(version),
        (error) => this.failures.push(String(error)),
      );
      await sleep(EVERY_MS);
    }
  }
}

/** For each of so many publishes, the time from its call until every worker answers by the new limit. */
export async function timePublishes({ plane, nodes }: Testbed, count: number): Promise<number[]> {
  const versions = '/tenants/default/services/timed/versions';
  const look = JSON.stringify({ service: 'timed', cost: 0 });
  async function limitAt(worker: Client) {
    const { body } = await worker.request({ method: 'POST', path: '/v1/check', body: look });
    return ((await body.json()) as { limits?: { limit: number }[] }).limits?.[0].limit;
  }

  // A node hands new connections to its workers in turn.
  const workers = nodes.flatMap(({ checkUrl, settings }) =>
    Array.from({ length: Number(settings.WEIR_WORKERS) }, () => new Client(checkUrl)),
  );
  for (const worker of workers) await limitAt(worker);

  const times = [];
  for (let amount = 1; amount <= count; amount++) {
    const { version } = await plane.api.must('POST', versions, { config: quota('timed', amount) });
    const from = performance.now();
    await plane.api.must('POST', `${versions}/${version}/publish`, {});
    for (const worker of workers)
      await waitFor('the new limit', async () => (await limitAt(worker)) === amount);
    times.push(performance.now() - from);
    await sleep(100);
  }
  await Promise.all(workers.map((worker) => worker.close()));
  return times;
}
