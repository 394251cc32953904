import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '@weir/engine';
import { DeadlineList, type Expiring } from '@weir/http';

/** One service's requests in flight. */
export interface Share {
  count: number;
}

export interface InFlightRequest extends Expiring {
  /** For a node that is stopping. */
  abort(): void;
}

const DRAIN_POLL_MS = 20;
/** A service may hold nine places for each that is still free. */
const placesPerFreePlace = 9;

/** Bounds the requests in flight, so that a service whose upstream hangs still leaves room for the others. */
export class InFlight {
  private readonly requests = new DeadlineList<InFlightRequest>();
  /** By stats, which a service keeps through all its versions. */
  private readonly shares = new WeakMap<Service['stats'], Share>();

  constructor(private readonly most: number) {}

  get size(): number {
    return this.requests.items.length;
  }

  /** The service's share, if it has room for one more. */
  roomFor({ stats }: Service): Share | undefined {
    let share = this.shares.get(stats);
    if (share === undefined) this.shares.set(stats, (share = { count: 0 }));
    return share.count < placesPerFreePlace * (this.most - this.size) ? share : undefined;
  }

  add(request: InFlightRequest, share: Share): void {
    share.count++;
    this.requests.add(request);
  }

  delete(request: InFlightRequest, share: Share): void {
    if (this.requests.delete(request)) share.count--;
  }

  /** A request may outlast its client's connection, to learn its cost. That must be charged before the node stops. */
  async drain(giveUp: AbortSignal): Promise<void> {
    while (this.size > 0 && !giveUp.aborted) await sleep(DRAIN_POLL_MS);
    for (const request of [...this.requests.items]) request.abort();
  }
}
