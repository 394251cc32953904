import type { Server } from 'node:net';
import { stopAccepting } from './stop-accepting';

/** One of a node's three ways in. The node makes `server` listen. */
export interface Listener {
  readonly server: Server;
  /**
   * Stops accepting, finishes what was accepted, and closes idle connections. Streams that are still open
   * when `giveUp` fires are cut.
   */
  drain(giveUp: AbortSignal): Promise<void>;
}

/** Enough for the checks that arrived just before their port's turn. */
const MIN_DRAIN_MS = 2000;

/** One after another within `timeoutMs`. A stream that uses it all up doesn't cost later listeners their requests. */
export async function drainInTurn(listeners: readonly Listener[], timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  let leftMs = timeoutMs;
  for (const listener of listeners) {
    await stopAccepting(listener.server);
    await listener.drain(AbortSignal.timeout(leftMs));
    leftMs = Math.max(Math.ceil(deadline - performance.now()), MIN_DRAIN_MS);
  }
}

/** What the check port tells of the node. */
export interface Health {
  ready(): boolean;
  /** Prometheus text, summed over the workers. */
  metrics(): Promise<string>;
}
