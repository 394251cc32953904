import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';

export interface Connection {
  readonly socket: Socket;
  idleUntil: number;
}

/** Under the 5 s after which many servers close an idle connection: whoever sends requests should close first. */
export const maxIdleMs = 4000;
/** How much sooner than an upstream's announced timeout a connection is given up. */
export const idleMarginMs = 1000;

/** Idle connections to one upstream. The last one used goes first, so that spare ones age out. */
export class ConnectionPool<Kind extends Connection> {
  private idle: Kind[] = [];

  take(now: number): Kind | undefined {
    for (let connection = this.idle.pop(); connection !== undefined; connection = this.idle.pop()) {
      if (connection.idleUntil > now && connection.socket.writable) return connection;
      connection.socket.destroy();
    }
    return undefined;
  }

  /** `keepAlive` is the `Keep-Alive` header of the last response. */
  put(connection: Kind, keepAlive?: string): void {
    const seconds = keepAlive === undefined ? undefined : /timeout=(\d+)/.exec(keepAlive)?.[1];
    const idleMs = Math.min(maxIdleMs, Number(seconds ?? Infinity) * 1000 - idleMarginMs);
    connection.idleUntil = performance.now() + idleMs;
    this.idle.push(connection);
  }

  closeExpired(now: number): void {
    for (const { socket, idleUntil } of this.idle) if (idleUntil <= now) socket.destroy();
    this.idle = this.idle.filter(({ socket }) => !socket.destroyed);
  }
}
