import type { LocalNode } from '@weir/contracts';
import type { Member } from '../member';
import { CustomerSet } from './customer-set';
import { describeWorker } from './describe-worker';
import { updateOf, RunningServices } from './running-services';

/** The node of a `weir up` without Redis, which its control plane drives directly. */
export function createLocalNode(options: Omit<Member, 'workerId'>): LocalNode & { ready(): boolean } {
  const services = new RunningServices(options);
  const customers = new CustomerSet(options.engine.customers);
  return {
    location: options.location,
    ready: () => services.configuredAt !== undefined,
    applyServices: (entries) => Promise.resolve(void services.apply(entries.map(updateOf))),
    replaceCustomers: (pages) => customers.replace(pages),
    applyCustomers: (page) => Promise.resolve(customers.apply(page)),
    heartbeat: () =>
      Promise.resolve(
        describeWorker(
          { ...options, workerId: '0' },
          { source: 'control-plane', services: services.report(), customersRevision: customers.revision },
        ),
      ),
  };
}
