import type { Logger } from '@weir/runtime';
import type { RunningServices } from './running-services';

/** Records that take longer may never come: their control plane may have ended halfway through the copy. */
const CUSTOMERS_TIMEOUT_MS = 30_000;

/**
 * Starts a worker's first config once its records and blocks are there too, or can't be had. On the config alone,
 * blocked callers would pass and paying ones would get the free limit. Call it after each attempt to get either.
 * Returns whether this call started the config.
 */
export function startWhenComplete(
  services: RunningServices,
  customers: 'loaded' | 'coming' | 'unreachable',
  log: Logger,
): boolean {
  const { started, configuredAt } = services;
  if (started || configuredAt === undefined) return false;
  if (customers === 'coming' && performance.now() - configuredAt < CUSTOMERS_TIMEOUT_MS) return false;
  if (customers !== 'loaded') {
    log.warn('Serving without caller records and blocks until they arrive, so no plan or block applies');
  }
  services.start();
  return true;
}
