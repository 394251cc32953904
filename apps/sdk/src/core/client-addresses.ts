import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';

const CHANNEL = 'http.server.request.start';

/**
 * A closed socket tells its peer's address only if it was asked before. So each is asked as its request begins, or a
 * client that hangs up during the application's sign-in would escape its counts and blocks. Returns what stops this.
 */
export function keepClientAddresses(): () => void {
  const ask = (message: unknown): unknown => (message as { socket: Socket }).socket.remoteAddress;
  subscribe(CHANNEL, ask);
  return () => void unsubscribe(CHANNEL, ask);
}
