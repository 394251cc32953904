import type { Allowance } from '@weir/contracts';
import { createEngine, type CallerRecord, type Engine, type Service } from '@weir/engine';
import { allowanceOf } from '@weir/insight';
import { createRedisLimiter } from '@weir/limiter';
import type { ServicePolicy } from '@weir/policy';
import type { Logger } from '@weir/runtime';
import type { RedisLocation } from '../publishing/redis/redis-location';

const TIMEOUT_MS = 3000;

/** One caller under one service, with the policies and records that decide which counters are theirs. */
export interface CallerContext {
  tenant: string;
  service: string;
  caller: string;
  policies: ServicePolicy[];
  records: CallerRecord[];
}

/** The counts of one location. Both calls reject where its store can't be reached. */
export interface LocationCounts {
  readonly location: string;
  lookUp(context: CallerContext): Promise<Allowance[]>;
  reset(context: CallerContext): Promise<void>;
}

/** Asks a location's Redis as a node would, with a limiter that is opened for one call. */
export class RedisCounts implements LocationCounts {
  readonly location: string;

  constructor(
    private readonly redisLocation: RedisLocation,
    private readonly log: Logger,
  ) {
    this.location = redisLocation.name;
  }

  async lookUp(context: CallerContext): Promise<Allowance[]> {
    return (await this.withEngine(context, (engine, service) => engine.lookUp(service, context.caller))).map(
      allowanceOf,
    );
  }

  reset(context: CallerContext): Promise<void> {
    return this.withEngine(context, (engine, service) => engine.reset(service, context.caller));
  }

  private async withEngine<Result>(
    { tenant, service, policies, records }: CallerContext,
    work: (engine: Engine, service: Service) => Promise<Result>,
  ): Promise<Result> {
    const unreachable = new Error(`The counts of ${this.location} can't be reached.`);
    if (!this.redisLocation.state().revisions) throw unreachable;
    const limiter = createRedisLimiter({
      url: this.redisLocation.url,
      storeTimeoutMs: TIMEOUT_MS,
      log: this.log,
    });
    try {
      if (!(await limiter.ready(TIMEOUT_MS))) throw unreachable;
      const engine = createEngine({ limiter, location: this.location, trustedProxies: [] });
      engine.configure(policies.map((policy) => ({ tenant, version: 0, policy })));
      for (const record of records) engine.customers.putRecord(tenant, record);
      const answer = await work(engine, engine.service(`${tenant}/${service}`)!);
      // A limiter that loses Redis falls back on its local counts, and this new one has none.
      if (limiter.stats().fallbackDecisions > 0) throw unreachable;
      return answer;
    } finally {
      await limiter.close();
    }
  }
}
