import { Injectable } from '@nestjs/common';
import { defaultTenant } from '@weir/contracts';
import { routesOf, type ServicePolicy } from '@weir/policy';
import type { Transaction } from '../database/database';
import { invalidField, invalidFields } from '../http/problem';

/** Held while hosts change owner or a version goes live, so that each sees what the other did. */
export const ROUTING_LOCK = ['routing'];

/** What other features may read of tenants and their hosts. */
@Injectable()
export class TenantDirectory {
  async exists(db: Transaction, name: string): Promise<boolean> {
    // Postgres refuses a NUL in a parameter.
    return !name.includes('\0') && (await db.tenant.count({ where: { name } })) > 0;
  }

  async names(db: Transaction): Promise<string[]> {
    return (await db.tenant.findMany({ orderBy: { name: 'asc' } })).map(({ name }) => name);
  }

  /**
   * The owners of the hosts that bear on a tenant's routes. `default` yields to every other tenant. Those learn only
   * which of the `named` hosts aren't theirs.
   */
  async hostOwnersFor(db: Transaction, tenant: string, named: string[]): Promise<Map<string, string>> {
    const given = await db.tenantHost.findMany({ where: tenant === defaultTenant ? {} : { tenant } });
    return new Map([
      ...named.map((host) => [host, defaultTenant] as const),
      ...given.map(({ host, tenant: owner }) => [host, owner] as const),
    ]);
  }

  /** A tenant names only the hosts that it was given. `default` may name the others, or none. */
  async requireOwnHosts(db: Transaction, tenant: string, policy: ServicePolicy): Promise<void> {
    if (tenant !== defaultTenant && policy.hosts.length === 0 && routesOf(policy).length > 0) {
      throw invalidField(
        'hosts',
        `Is missing. Only the tenant ${defaultTenant} may answer for any host.`,
        422,
      );
    }
    const given = await db.tenantHost.findMany({ where: { host: { in: policy.hosts } } });
    const owners = new Map(given.map(({ host, tenant: owner }) => [host, owner]));
    const problems = policy.hosts
      .filter((host) => (owners.get(host) ?? defaultTenant) !== tenant)
      .map((host) => ({
        path: 'hosts',
        message: `${host} is not a host of the tenant ${tenant}. An admin gives hosts out.`,
      }));
    if (problems.length > 0) throw invalidFields(problems, 422);
  }
}
