// A change is saved once the control plane answers, but in force only once the nodes have it.
import { fleetRoutes, type CustomersDelivery } from '../fleet/status';
import type { CallRoute } from './list-all';

/** Long enough for a few heartbeats. */
const DELIVERY_TIMEOUT_MS = 3000;
const POLL_INTERVAL_MS = 200;

/** With `service`, its live version or retirement. Without, the tenant's caller records and blocks. */
export interface DeliverySubject {
  tenant: string;
  service?: string;
}

function describeUndelivered({ locations, nodes }: Omit<CustomersDelivery, 'revision'>): string {
  const missing = locations.filter(({ delivered }) => !delivered).map(({ name }) => name);
  if (missing.length > 0)
    return `It has not reached the location ${missing.join(', ')} yet. Weir keeps trying.`;
  const behind = nodes.filter(({ delivered }) => !delivered).length;
  return `It has not reached ${behind} of ${nodes.length} nodes yet. The fleet's status names them.`;
}

/** Waits a few seconds for a saved change to reach every node. Resolves to a sentence on why it has not, if so. Never rejects. */
export async function awaitDelivery(
  call: CallRoute,
  { tenant, service }: DeliverySubject,
): Promise<string | undefined> {
  const deadline = Date.now() + DELIVERY_TIMEOUT_MS;
  // Records may change all the time, so later changes are not waited for.
  let revision: number | undefined;
  try {
    for (;;) {
      const delivery = service
        ? await call(fleetRoutes.getDelivery, { params: { tenant, service } })
        : await call(fleetRoutes.getCustomersDelivery, { params: { tenant }, query: { revision } });
      if (delivery.delivered) return undefined;
      if (delivery.locations.length === 0)
        return 'It reaches no node until the control plane has REDIS_URL or WEIR_LOCATIONS.';
      if (Date.now() >= deadline) return describeUndelivered(delivery);
      if ('revision' in delivery) revision = delivery.revision;
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    }
  } catch (error) {
    return `Whether it has reached the nodes can't be checked. ${(error as Error).message}`;
  }
}
