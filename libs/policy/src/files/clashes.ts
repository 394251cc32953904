import { isProxying } from '../matching';
import type { ServicePolicy } from '../service-policy';
import { ownDomainsOf } from '../values/envoy-domain';

/** The hosts and prefix on which the proxy reaches a service, one string each. None without an upstream. */
export function routesOf(policy: ServicePolicy): string[] {
  if (!isProxying(policy)) return [];
  const hosts = policy.hosts.length > 0 ? policy.hosts : ['*'];
  return hosts.map((host) => host + policy.pathPrefix);
}

/** Notices services that cannot be served side by side. */
export class ClashFinder {
  private readonly placeOfService = new Map<string, string>();
  private readonly serviceOfRoute = new Map<string, string>();
  private readonly serviceOfDomain = new Map<string, string>();

  /** Says how `policy` clashes with one that was added before. `place` is how a later clash refers to it. */
  add(policy: ServicePolicy, place: string): string | undefined {
    const earlier = this.placeOfService.get(policy.service);
    if (earlier !== undefined) {
      return `Duplicate service "${policy.service}": it is also defined at ${earlier}. Rename or remove one.`;
    }
    this.placeOfService.set(policy.service, place);
    for (const route of routesOf(policy)) {
      const other = this.serviceOfRoute.get(route);
      if (other !== undefined) {
        return `Has the same host and pathPrefix (${route}) as "${other}" at ${this.placeOfService.get(other)}. Change the hosts or pathPrefix of one.`;
      }
      this.serviceOfRoute.set(route, policy.service);
    }
    for (const domain of new Set([...ownDomainsOf(policy.service), ...policy.envoyDomains])) {
      const other = this.serviceOfDomain.get(domain);
      if (other !== undefined) {
        return `Answers the same Envoy domain (${domain}) as "${other}" at ${this.placeOfService.get(other)}. Take it out of envoyDomains.`;
      }
      this.serviceOfDomain.set(domain, policy.service);
    }
    return undefined;
  }
}
