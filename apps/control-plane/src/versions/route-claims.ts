import { Injectable } from '@nestjs/common';
import { resolveDocument, routesOf, type QuotaDocument, type ServicePolicy } from '@weir/policy';
import { createHash } from 'node:crypto';
import { withAdvisoryLock, type Transaction } from '../database/database';
import type { Service } from '../database/generated/client';
import { ApiProblem } from '../http/problem';
import { ROUTING_LOCK, TenantDirectory } from '../tenants/tenant-directory';

function routesByHash(policy: ServicePolicy): Map<string, string> {
  return new Map(routesOf(policy).map((route) => [createHash('sha256').update(route).digest('hex'), route]));
}

/** Which live service answers each host and path prefix. */
@Injectable()
export class RouteClaims {
  constructor(private readonly tenants: TenantDirectory) {}

  /** Says which other live service has one of the policy's hosts and its prefix, if any does. */
  async findClash(db: Transaction, serviceId: number, policy: ServicePolicy): Promise<string | undefined> {
    const routes = routesByHash(policy);
    const rival = await db.routeClaim.findFirst({
      where: { routeHash: { in: [...routes.keys()] }, serviceId: { not: serviceId } },
      include: { service: true },
    });
    if (!rival) return undefined;
    return `The service ${rival.service.name} already answers ${routes.get(rival.routeHash)}. This can go live once one of them has other hosts or another pathPrefix.`;
  }

  /** Makes a service the one that answers its document's hosts and prefix, in place of those it had. */
  async claim(tx: Transaction, service: Service, document: QuotaDocument): Promise<void> {
    const policy = resolveDocument(document);
    await withAdvisoryLock(tx, ROUTING_LOCK, async () => {
      await this.tenants.requireOwnHosts(tx, service.tenant, policy);
      const clash = await this.findClash(tx, service.id, policy);
      if (clash) throw new ApiProblem(409, 'route-taken', clash);
      await this.release(tx, service);
      await tx.routeClaim.createMany({
        data: [...routesByHash(policy).keys()].map((routeHash) => ({ routeHash, serviceId: service.id })),
      });
    });
  }

  async release(tx: Transaction, service: Service): Promise<void> {
    await tx.routeClaim.deleteMany({ where: { serviceId: service.id } });
  }

  /** Throws if a live service names a host that its tenant is about to lose. Needs `ROUTING_LOCK`. */
  async requireHostsUnused(
    tx: Transaction,
    tenant: string,
    { assigned, withdrawn }: Record<'assigned' | 'withdrawn', string[]>,
  ): Promise<void> {
    const live = await tx.version.findFirst({
      where: {
        state: 'live',
        OR: [
          { hosts: { hasSome: withdrawn } },
          { hosts: { hasSome: assigned }, service: { tenant: { not: tenant } } },
        ],
      },
      select: { hosts: true, service: true },
    });
    if (!live) return;
    const host = live.hosts.find((named) =>
      (live.service.tenant === tenant ? withdrawn : assigned).includes(named),
    );
    const detail = `The live service ${live.service.tenant}/${live.service.name} names ${host}. Change or retire it first.`;
    throw new ApiProblem(409, 'host-in-use', detail);
  }
}
