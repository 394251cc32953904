import type { LocalNode } from '@weir/contracts';
import type { Member } from '../member';
import { CustomerSet } from './customer-set';
import { describeWorker } from './describe-worker';
import { updateOf, RunningServices } from './running-services';

/** The node that a control plane in the same process drives directly. */
export function createLocalNode(options: Omit<Member, 'workerId'>): LocalNode & { ready(): boolean } {
  const services = new RunningServices(options);
  const customers = new CustomerSet(options.engine.customers);
  return {
    ready: () => services.configuredAt !== undefined,
    applyServices: (entries) => void services.apply(entries.map(updateOf)),
    replaceCustomers: (pages) => customers.replace(pages),
    applyCustomers: (page) => customers.apply(page),
    heartbeat: () =>
      describeWorker(
        { ...options, workerId: '0' },
        { source: 'control-plane', services: services.report(), customersRevision: customers.revision },
      ),
  };
}
