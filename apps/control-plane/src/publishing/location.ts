import type { Logger } from '@weir/runtime';
import type { CustomerLog } from './customer-log';
import type { PublishedServices } from './published-services';
import type { RevisionClock } from './revision-clock';
import type { WorkerRegistry } from './worker-registry';

/** What a location held when it was last synced at. */
export interface LocationState {
  reachable: boolean;
  /** By `tenant/service`. Absent until it holds this installation's copy. */
  revisions?: ReadonlyMap<string, number>;
  /** Absent until a new node could load the records and blocks from it. */
  customersRevision?: number;
  problem?: string;
}

/** Somewhere that nodes take their config from. Nothing here rejects: what fails is tried again at the next sync. */
export interface Location {
  readonly name: string;
  /** Each brings the location up to the database as it is now, and may resolve early where it is slow. */
  deliverServices(): Promise<void>;
  deliverCustomers(): Promise<void>;
  /** Mends whatever is missing. Called at the start and on a timer. */
  sync(): Promise<void>;
  state(): LocationState;
  close(): Promise<void>;
}

export interface LocationContext {
  installation: string;
  takeOver?: string;
  services: PublishedServices;
  customers: CustomerLog;
  clock: RevisionClock;
  workers: WorkerRegistry;
  log: Logger;
}
