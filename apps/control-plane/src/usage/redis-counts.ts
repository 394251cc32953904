import type { Allowance } from '@weir/contracts';
import { createEngine, type CallerRecord, type Engine, type Service } from '@weir/engine';
import { allowanceOf } from '@weir/insight';
import { createRedisLimiter } from '@weir/limiter';
import type { ServicePolicy } from '@weir/policy';
import type { Logger } from '@weir/runtime';
import type { RedisLocation } from '../publishing/redis/redis-location';

const TIMEOUT_MS = 3000;

/** One caller under one service, with all that decides which counts are theirs. */
export interface CallerCase {
  tenant: string;
  service: string;
  caller: string;
  policies: ServicePolicy[];
  records: CallerRecord[];
}

/** The counts of one location. Both calls reject where its store can't be reached. */
export interface Counts {
  readonly location: string;
  lookUp(about: CallerCase): Promise<Allowance[]>;
  reset(about: CallerCase): Promise<void>;
}

/** Asks a location's Redis as a node would, with a limiter that lasts for one question. */
export class RedisCounts implements Counts {
  readonly location: string;

  constructor(
    private readonly place: RedisLocation,
    private readonly log: Logger,
  ) {
    this.location = place.name;
  }

  async lookUp(about: CallerCase): Promise<Allowance[]> {
    return (await this.ask(about, (engine, service) => engine.lookUp(service, about.caller))).map(
      allowanceOf,
    );
  }

  reset(about: CallerCase): Promise<void> {
    return this.ask(about, (engine, service) => engine.reset(service, about.caller));
  }

  private async ask<Answer>(
    { tenant, service, policies, records }: CallerCase,
    question: (engine: Engine, service: Service) => Promise<Answer>,
  ): Promise<Answer> {
    const away = new Error(`The counts of ${this.location} can't be reached.`);
    if (!this.place.state().revisions) throw away;
    const limiter = createRedisLimiter({ url: this.place.url, storeTimeoutMs: TIMEOUT_MS, log: this.log });
    try {
      if (!(await limiter.ready(TIMEOUT_MS))) throw away;
      const engine = createEngine({ limiter, location: this.location, trustedProxies: [] });
      engine.configure(policies.map((policy) => ({ tenant, version: 0, policy })));
      for (const record of records) engine.customers.putRecord(tenant, record);
      const answer = await question(engine, engine.service(`${tenant}/${service}`)!);
      // Without Redis a limiter answers from what it knows, and this one knows nothing.
      if (limiter.stats().fallbackDecisions > 0) throw away;
      return answer;
    } finally {
      await limiter.close();
    }
  }
}
