import { Routes, type ServicePolicy } from '@weir/policy';
import { UserError } from '@weir/runtime';
import type { RecordedRequest } from '../simulation/recorded-request';

const ABSOLUTE_TARGET = /^https?:\/\/([^/?#]*)/i;

/**
 * Finds a logged request's service with the engine's routing table. Unlike the proxy, it also routes to services
 * without an upstream, and a line that names no host fits every host.
 */
export class LogRouter {
  /** Requests that no service takes. */
  unrouted = 0;
  private readonly byHost = new Routes<string>();
  private readonly byPathAlone = new Routes<string[]>();

  constructor(policies: readonly ServicePolicy[]) {
    const own = policies.filter(({ appliesTo }) => !appliesTo);
    const byPrefix = new Map<string, string[]>();
    // A shared quota on its own is tried as a service.
    for (const policy of own.length > 0 ? own : policies) {
      const candidates = [...(byPrefix.get(policy.pathPrefix) ?? []), policy.service];
      byPrefix.set(policy.pathPrefix, candidates);
      this.byHost.add(policy, policy.service);
      this.byPathAlone.add({ ...policy, hosts: [] }, candidates);
    }
  }

  serviceOf({ host, path = '/' }: RecordedRequest): string | undefined {
    const named = host ?? (path.startsWith('/') ? undefined : ABSOLUTE_TARGET.exec(path)?.[1]);
    const services = named ? this.byHost.find(named, path).slice(0, 1) : this.byPathAlone.find('', path)[0];
    if (services && services.length > 1) {
      throw new UserError(
        `The log names no host, which alone tells ${services.join(' from ')}. Choose one with --service.`,
      );
    }
    if (!services?.length) this.unrouted++;
    return services?.[0];
  }
}
