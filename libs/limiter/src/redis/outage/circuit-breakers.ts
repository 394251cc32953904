import type { Logger } from '@weir/runtime';
import { CircuitBreaker, type BreakerListener, type OutageContext } from './circuit-breaker';

const POLL_INTERVAL_MS = 2;

/** A breaker for each partition. A fault opens all those of its shard, and no others. */
export class CircuitBreakers implements BreakerListener {
  readonly all: readonly CircuitBreaker[];

  constructor(
    private readonly context: OutageContext,
    private readonly log: Logger,
  ) {
    this.all = context.store.keyPrefixes.map((_, partition) => new CircuitBreaker(partition, context, this));
    // So that an outage is known before a request has to find it out.
    context.store.onConnectionChange(() => {
      for (const breaker of this.all) if (breaker.state === 'closed') breaker.probe();
    });
  }

  get allClosed(): boolean {
    return this.all.every(({ state }) => state === 'closed');
  }

  ready(timeoutMs: number): Promise<boolean> {
    return this.waitUntil(() => this.allClosed && this.all.every((each) => each.hasReachedRedis), timeoutMs);
  }

  onFault({ queue }: CircuitBreaker, reason: string): void {
    const { store } = this.context;
    if (this.allClosed)
      this.log.warn(
        { breaker: 'open' },
        `Counting goes on without Redis, as each rule's onStoreFailure says: ${reason}`,
      );
    const shard = store.shardOf(queue.partition);
    for (const breaker of this.all) if (store.shardOf(breaker.queue.partition) === shard) breaker.open();
  }

  onRecovered(): void {
    if (this.allClosed) this.log.info({ breaker: 'closed' }, 'Counting is shared through Redis again');
  }

  /** Lets the queues drain, then disconnects. `returnLeases` is called repeatedly, as the last replies may bring more. */
  async shutDown(returnLeases: () => void): Promise<void> {
    await this.waitUntil(() => {
      returnLeases();
      return this.all.every(({ isDrained }) => isDrained);
    }, 4 * this.context.timeoutMs);
    for (const breaker of this.all) breaker.shutDown();
    this.context.store.close();
  }

  private async waitUntil(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    const { clock } = this.context;
    const deadline = clock.now() + timeoutMs;
    while (!condition()) {
      if (clock.now() >= deadline) return false;
      await new Promise<void>((resolve) => clock.after(POLL_INTERVAL_MS, resolve));
    }
    return true;
  }
}
