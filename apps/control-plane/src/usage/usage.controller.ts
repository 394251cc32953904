import { Controller, Req } from '@nestjs/common';
import {
  usageRoutes as routes,
  type CallerAllowances,
  type Impact,
  type Replay,
  type RouteInput,
  type Suggestions,
  type Traffic,
  type Usage,
} from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import { Acting, type Actor } from '../auth/actor';
import { Endpoint, Input } from '../http/endpoint';
import { AllowancesService } from './callers/allowances.service';
import { ResetsService } from './callers/resets.service';
import { ReplayService } from './replay.service';
import { TuningService } from './tuning.service';
import { UsageService } from './usage.service';

@Controller()
export class UsageController {
  constructor(
    private readonly usage: UsageService,
    private readonly allowances: AllowancesService,
    private readonly resets: ResetsService,
    private readonly tuning: TuningService,
    private readonly replays: ReplayService,
  ) {}

  @Endpoint(routes.getUsage)
  getUsage(@Input() { params, query }: RouteInput<typeof routes.getUsage>): Promise<Usage> {
    return this.usage.read(params, query);
  }

  @Endpoint(routes.getTraffic)
  getTraffic(@Input() { params, query }: RouteInput<typeof routes.getTraffic>): Promise<Traffic> {
    return this.usage.readTraffic(params.tenant, query.minutes);
  }

  @Endpoint(routes.lookUpCaller)
  lookUpCaller(
    @Input() { params, query }: RouteInput<typeof routes.lookUpCaller>,
  ): Promise<CallerAllowances> {
    return this.allowances.lookUp(params, query);
  }

  @Endpoint(routes.resetCaller)
  resetCaller(
    @Input() { params, body }: RouteInput<typeof routes.resetCaller>,
    @Acting() actor: Actor,
  ): Promise<CallerAllowances> {
    return this.resets.reset(actor, params, body);
  }

  @Endpoint(routes.getImpact)
  getImpact(@Input() { params }: RouteInput<typeof routes.getImpact>): Promise<Impact> {
    return this.tuning.impact(params);
  }

  @Endpoint(routes.getSuggestions)
  getSuggestions(@Input() { params }: RouteInput<typeof routes.getSuggestions>): Promise<Suggestions> {
    return this.tuning.suggestions(params);
  }

  @Endpoint(routes.replayLog)
  async replayLog(
    @Input() { params, query }: RouteInput<typeof routes.replayLog>,
    @Req() { body, socket }: FastifyRequest,
  ): Promise<Replay> {
    const left = new AbortController();
    const leave = (): void => left.abort();
    socket.once('close', leave);
    try {
      return await this.replays.replay(params, query.against, body, left.signal);
    } finally {
      socket.off('close', leave);
    }
  }
}
