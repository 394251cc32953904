import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Database } from '../database/database';
import { ControlPlaneOptions } from '../options';
import { SETTINGS, type ControlPlaneSettings } from '../settings';
import { CustomerLog } from './customer-log';
import { LocalLocation } from './local-location';
import type { Location } from './location';
import { PublishedServices } from './published-services';
import { RedisLocation } from './redis/redis-location';
import { RevisionClock } from './revision-clock';
import { locationsOf } from './settings';
import { WorkerRegistry } from './worker-registry';

/** How soon an emptied Redis, or a publish whose control plane crashed, is noticed. */
const SYNC_INTERVAL_MS = 500;

/** Every place that this control plane publishes to. Each syncs on its own, so none can delay another. */
@Injectable()
export class Locations implements OnModuleInit, OnModuleDestroy {
  all: readonly Location[] = [];
  installation = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly options: ControlPlaneOptions,
    private readonly database: Database,
    private readonly services: PublishedServices,
    private readonly customers: CustomerLog,
    private readonly clock: RevisionClock,
    private readonly workers: WorkerRegistry,
    @Inject(SETTINGS) private readonly settings: ControlPlaneSettings,
  ) {}

  /** Each has its `name`, `url` and connected `redis`. The node in this process is `options.localNode`. */
  get inRedis(): RedisLocation[] {
    return this.all.filter((location) => location instanceof RedisLocation);
  }

  named(name: string): RedisLocation | undefined {
    return this.inRedis.find((location) => location.name === name);
  }

  async onModuleInit(): Promise<void> {
    const { localNode, log } = this.options;
    const takeOver = this.settings.WEIR_TAKE_OVER;
    const { id: installation } = await this.database.client.installation.findFirstOrThrow();
    const { services, customers, clock, workers } = this;
    const context = { installation, takeOver, services, customers, clock, workers, log };
    const local = localNode ? [new LocalLocation(localNode, context)] : [];

    this.installation = installation;
    this.all = [
      ...local,
      ...locationsOf(this.settings).map((location) => new RedisLocation(location, context)),
    ];
    if (this.all.length === 0) log.warn('Publishes reach no node until REDIS_URL or WEIR_LOCATIONS is set');
    await local[0]?.sync();
    this.timer = setInterval(
      () => this.all.forEach((location) => void location.sync()),
      SYNC_INTERVAL_MS,
    ).unref();
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all(this.all.map((location) => location.close()));
  }
}
