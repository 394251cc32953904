import { Controller } from '@nestjs/common';
import {
  serviceRoutes as routes,
  type Page,
  type RouteCheck,
  type RouteInput,
  type ServiceDetail,
  type ServiceSummary,
  type SharedQuota,
} from '@weir/contracts';
import { Acting, type Actor } from '../auth/actor';
import { Endpoint, Input } from '../http/endpoint';
import { ProposalsService } from './proposals.service';
import { ReleasesService } from './releases.service';
import { ServicesService } from './services.service';

@Controller()
export class ServicesController {
  constructor(
    private readonly services: ServicesService,
    private readonly proposals: ProposalsService,
    private readonly releases: ReleasesService,
  ) {}

  @Endpoint(routes.listAllServices)
  listAllServices(
    @Input() { query }: RouteInput<typeof routes.listAllServices>,
    @Acting() actor: Actor,
  ): Promise<Page<ServiceSummary>> {
    return this.services.list(actor, query);
  }

  @Endpoint(routes.listServices)
  listServices(
    @Input() { params, query }: RouteInput<typeof routes.listServices>,
    @Acting() actor: Actor,
  ): Promise<Page<ServiceSummary>> {
    return this.services.list(actor, { ...query, ...params });
  }

  @Endpoint(routes.getService)
  getService(@Input() { params }: RouteInput<typeof routes.getService>): Promise<ServiceDetail> {
    return this.services.get(params);
  }

  @Endpoint(routes.listSharedQuotas)
  async listSharedQuotas(
    @Input() { params }: RouteInput<typeof routes.listSharedQuotas>,
  ): Promise<{ items: SharedQuota[] }> {
    return { items: await this.services.listSharedQuotas(params) };
  }

  @Endpoint(routes.checkRoutes)
  checkRoutes(@Input() { params, body }: RouteInput<typeof routes.checkRoutes>): Promise<RouteCheck> {
    return this.proposals.checkRoutes(params, body.config);
  }

  @Endpoint(routes.retireService)
  retireService(
    @Input() { params, query }: RouteInput<typeof routes.retireService>,
    @Acting() actor: Actor,
  ): Promise<void> {
    return this.releases.retire(actor, params, query.liveVersion);
  }
}
