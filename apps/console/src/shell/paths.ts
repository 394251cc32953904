export interface ServiceRef {
  tenant: string;
  service: string;
}

export interface VersionRef extends ServiceRef {
  version: number;
}

export function tenantPath(tenant: string, screen: string = ''): string {
  return `/t/${encodeURIComponent(tenant)}${screen && `/${screen}`}`;
}

export function servicePath({ tenant, service }: ServiceRef, screen: string = ''): string {
  return tenantPath(tenant, `services/${encodeURIComponent(service)}${screen && `/${screen}`}`);
}

export function versionPath(ref: VersionRef): string {
  return servicePath(ref, `versions/${ref.version}`);
}

/** `caller` is a stored name, which holds no key. */
export function callerPath(tenant: string, caller: string, refusalId?: string): string {
  return tenantPath(
    tenant,
    `caller?${new URLSearchParams({ name: caller, ...(refusalId && { refusal: refusalId }) })}`,
  );
}
