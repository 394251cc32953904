import type { ServicePolicy } from '../service-policy';
import { canonicalHost } from './host';
import { parsePathPattern } from './path-pattern';
import { PathTree } from './path-tree';
import { readingsOf, type Reading } from './readings';
import { detached } from './text';

interface Route<Target> {
  alone: readonly [Target];
  depth: number;
}

interface Site<Target> {
  byPrefix: PathTree<Route<Target>>;
  /** The answer for every path, while the site has no prefix but `/`. */
  only: readonly Target[] | undefined;
  hasPrefixes: boolean;
}

const MAX_HOST_SPELLINGS = 10_000;
const MAX_REMEMBERED_HOST_LENGTH = 260;

export function isProxying({ upstreams, rules }: ServicePolicy): boolean {
  return upstreams.length > 0 || rules.some((rule) => rule.upstreams.length > 0);
}

/** Whether a service takes on the rules of another document of its tenant, a shared quota. */
export function takesOn({ service, appliesTo }: ServicePolicy, quota: ServicePolicy): boolean {
  return !appliesTo && (quota.appliesTo === 'all' || (quota.appliesTo?.includes(service) ?? false));
}

/** Services by host and path prefix. Of two with the same, the later wins. */
export class Routes<Target> {
  private readonly sites = new Map<string, Site<Target>>();
  private readonly anyHost: Site<Target> = emptySite();
  private readonly spellings = new Map<string, Site<Target>>();

  add({ hosts, pathPrefix }: ServicePolicy, target: Target): void {
    const { segments } = parsePathPattern(pathPrefix);
    for (const site of hosts.length === 0 ? [this.anyHost] : hosts.map((host) => this.siteNamed(host))) {
      site.byPrefix.add({ segments, rest: true }, { alone: [target], depth: segments.length });
      site.hasPrefixes ||= segments.length > 0;
      site.only = site.hasPrefixes ? undefined : [target];
    }
  }

  /** Keeps a host from the services without `hosts`, even while no service names it. */
  reserve(host: string): void {
    this.siteNamed(host);
  }

  /** Where each reading of the path leads, the longest prefix first. Nearly always one place, or none. */
  find(host: string, target: string): readonly Target[] {
    const site = this.siteFor(host);
    if (site.only) return site.only;
    const readings = readingsOf(target);
    if (readings.length === 1) return routeOf(site, readings[0])?.alone ?? [];
    const routes = new Set(readings.flatMap((reading) => routeOf(site, reading) ?? []));
    return [...routes].sort((one, other) => other.depth - one.depth).flatMap(({ alone }) => alone);
  }

  private siteNamed(host: string): Site<Target> {
    const site = this.sites.get(host) ?? emptySite();
    this.sites.set(host, site);
    return site;
  }

  private siteFor(host: string): Site<Target> {
    if (this.sites.size === 0) return this.anyHost;
    let site = this.spellings.get(host);
    if (!site) {
      site = this.sites.get(canonicalHost(host) ?? '') ?? this.anyHost;
      if (this.spellings.size >= MAX_HOST_SPELLINGS) this.spellings.clear();
      if (host.length <= MAX_REMEMBERED_HOST_LENGTH) this.spellings.set(detached(host), site);
    }
    return site;
  }
}

function routeOf<Target>(site: Site<Target>, reading: Reading = []): Route<Target> | undefined {
  const routes = site.byPrefix.find(reading);
  return routes[routes.length - 1];
}

function emptySite<Target>(): Site<Target> {
  return { byPrefix: new PathTree(), only: undefined, hasPrefixes: false };
}
