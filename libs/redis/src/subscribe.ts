import { connectRedis, type ConnectOptions } from './connect';
import { SILENCE_TIMEOUT_MS } from './silence';

export interface SubscribeOptions extends ConnectOptions {
  channels: string[];
  onMessage(channel: string, message: string): void;
  /** Called once subscribed, and again after each gap in which messages may have been lost. */
  onSubscribed?(): void;
  /** Called for each attempt to subscribe that fails. There is one every second. */
  onFailure?(error: unknown): void;
}

export interface Subscription {
  close(): void;
}

const HEARTBEAT_MS = 1000;

/** Stays subscribed through restarts and failovers, on a connection of its own. */
export function subscribeRedis(url: string, options: SubscribeOptions): Subscription {
  // A cluster subscribes on a hidden connection, which only ioredis can watch.
  const client = connectRedis(url, options, { socketTimeout: SILENCE_TIMEOUT_MS });
  let subscribed = false;

  // Subscribing again changes nothing, but it is owed a reply, which exposes a dead socket.
  function subscribe(): void {
    client.subscribe(...options.channels).then(
      () => {
        if (subscribed) return;
        subscribed = true;
        options.onSubscribed?.();
      },
      (error) => {
        subscribed = false;
        options.onFailure?.(error);
      },
    );
  }

  client.on('message', (channel: string, message: string) => options.onMessage(channel, message));
  client.on('ready', () => {
    subscribed = false;
    subscribe();
  });
  client.on('node error', () => (subscribed = false));
  const heartbeat = setInterval(subscribe, HEARTBEAT_MS).unref();
  return {
    close() {
      clearInterval(heartbeat);
      client.disconnect();
    },
  };
}
