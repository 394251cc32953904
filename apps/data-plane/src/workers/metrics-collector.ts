import { countersOf, sumSnapshots, type MetricsSnapshot } from '../metrics/snapshot';

/** A worker that takes longer than this is reported with its last snapshot. */
const SNAPSHOT_TIMEOUT_MS = 2000;

/** Sums the workers' metrics in the supervisor. */
export class MetricsCollector<Worker> {
  private readonly latest = new Map<Worker, MetricsSnapshot>();
  private ofEndedWorkers: Promise<MetricsSnapshot> = Promise.resolve([]);
  private readonly awaited = new Map<Worker, (() => void)[]>();

  constructor(private readonly requestSnapshot: (worker: Worker) => void) {}

  async scrape(workers: Iterable<Worker>): Promise<string> {
    await Promise.all([...workers].map((worker) => this.refresh(worker)));
    const living = [...this.latest.values()];
    return sumSnapshots([...living, await this.ofEndedWorkers]).metrics();
  }

  received(worker: Worker, snapshot: MetricsSnapshot): void {
    this.latest.set(worker, snapshot);
    for (const resolve of this.awaited.get(worker) ?? []) resolve();
    this.awaited.delete(worker);
  }

  ended(worker: Worker): void {
    const counters = countersOf(this.latest.get(worker) ?? []);
    this.received(worker, []);
    this.latest.delete(worker);
    this.ofEndedWorkers = this.ofEndedWorkers.then((earlier) =>
      sumSnapshots([earlier, counters]).getMetricsAsJSON(),
    );
  }

  private refresh(worker: Worker): Promise<void> {
    return new Promise((resolve) => {
      this.awaited.set(worker, [...(this.awaited.get(worker) ?? []), resolve]);
      setTimeout(resolve, SNAPSHOT_TIMEOUT_MS).unref();
      this.requestSnapshot(worker);
    });
  }
}
