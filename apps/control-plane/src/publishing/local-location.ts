import type { CustomerPage, LocalNode } from '@weir/contracts';
import { BackgroundTask } from '@weir/runtime';
import type { Location, LocationContext, LocationState } from './location';

/** The node in this process. What is delivered to it is enforced at once. */
export class LocalLocation implements Location {
  readonly name: string;
  private revisions: Map<string, number> | undefined;
  private customersRevision: number | undefined;
  private readonly services: BackgroundTask;
  private readonly customers: BackgroundTask;

  constructor(
    private readonly node: LocalNode,
    private readonly context: LocationContext,
  ) {
    this.name = node.heartbeat().location;
    this.services = new BackgroundTask("The config can't be read", context.log, () => this.applyServices());
    this.customers = new BackgroundTask("The caller records and blocks can't be read", context.log, () =>
      this.applyCustomers(),
    );
  }

  async deliverServices(): Promise<void> {
    await this.services.run();
    this.context.workers.record(this.name, this.node.heartbeat());
  }

  async deliverCustomers(): Promise<void> {
    await this.customers.run();
    this.context.workers.record(this.name, this.node.heartbeat());
  }

  async sync(): Promise<void> {
    // Services make the node ready, so they come last.
    await this.deliverCustomers();
    await this.deliverServices();
  }

  state(): LocationState {
    const { revisions, customersRevision } = this;
    return {
      reachable: true,
      revisions,
      customersRevision,
      problem: this.services.problem ?? this.customers.problem,
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.services.stop(), this.customers.stop()]);
  }

  private async applyServices(): Promise<void> {
    const entries = [];
    for await (const batch of this.context.services.laterThan(this.revisions ?? new Map()))
      entries.push(...batch);
    this.node.applyServices(entries);
    this.revisions = new Map(this.node.heartbeat().services?.map(({ id, revision }) => [id, revision]));
  }

  private async applyCustomers(): Promise<void> {
    const { customers, clock } = this.context;
    const latest = await customers.revision();
    if (this.customersRevision !== undefined) {
      for await (const changes of customers.changesAfter(this.customersRevision)) {
        this.node.applyCustomers(changes);
        this.customersRevision = changes.revision;
      }
      clock.observe(this.customersRevision);
      if (this.customersRevision >= latest) return;
    }
    async function* pages(): AsyncGenerator<CustomerPage> {
      for await (const entries of customers.snapshot()) yield { revision: latest, entries };
    }
    await this.node.replaceCustomers(pages());
    this.customersRevision = latest;
  }
}
