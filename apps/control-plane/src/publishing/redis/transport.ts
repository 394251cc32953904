// Nest's Redis transport, on Weir's connections. Nest's own connections don't support Cluster, don't notice a dead
// socket, and never subscribe if Redis is down at the start.
import { ClientRedis, RedisContext, ServerRedis } from '@nestjs/microservices';
import { fleetChannels } from '@weir/contracts';
import {
  missingChannelRight,
  parseRedisUrl,
  subscribeRedis,
  type RedisClient,
  type Subscription,
} from '@weir/redis';
import { messageOf, type Logger } from '@weir/runtime';
import type { LocationSetting } from '../settings';

/** The events that `TransportServer` raises. A channel's name can't be the pattern, since it differs by location. */
export const fleetEvents = { heartbeat: 'heartbeat', subscribed: 'subscribed', refused: 'refused' } as const;

export class LocationEventContext extends RedisContext {
  constructor(
    channel: string,
    readonly location: string,
  ) {
    super([channel]);
  }
}

export class TransportClient extends ClientRedis {
  constructor(redis: RedisClient) {
    super({});
    this.pubClient = redis;
  }

  override connect(): Promise<void> {
    return Promise.resolve();
  }
}

/** Listens to one location's heartbeats, and hands them to the `@EventPattern` handlers. */
export class TransportServer extends ServerRedis {
  private subscription: Subscription | undefined;
  private readonly channel: string;

  constructor(
    private readonly location: LocationSetting,
    private readonly log: Logger,
  ) {
    super({});
    this.channel = fleetChannels(parseRedisUrl(location.url).database).heartbeats;
  }

  /** Succeeds at once: the subscription is made in the background, and again after every loss. */
  override listen(onListening: () => void): Promise<void> {
    this.subscription = subscribeRedis(this.location.url, {
      name: 'heartbeats',
      log: this.log,
      channels: [this.channel],
      onMessage: (_, text) => {
        this.receive(text).catch((error) => this.log.debug(`Ignored a message: ${messageOf(error)}`));
      },
      onSubscribed: () => void this.raise(fleetEvents.subscribed),
      onFailure: (error) => {
        const missing = missingChannelRight(this.location.url, 'subscribe', this.channel, error);
        if (missing) void this.raise(fleetEvents.refused, missing);
      },
    });
    onListening();
    return Promise.resolve();
  }

  override close(): Promise<void> {
    this.subscription?.close();
    return Promise.resolve();
  }

  /** Anybody can publish on a channel, so a packet's own pattern and request id are ignored. */
  private async receive(text: string): Promise<void> {
    const packet = await this.deserializer.deserialize(this.parseMessage(text), { channel: this.channel });
    await this.raise(fleetEvents.heartbeat, packet.data);
  }

  private async raise(pattern: string, data?: unknown): Promise<void> {
    await this.handleEvent(
      pattern,
      { pattern, data },
      new LocationEventContext(this.channel, this.location.name),
    );
  }
}
