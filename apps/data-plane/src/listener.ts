import type { Server } from 'node:net';
import { stopAccepting } from './stop-accepting';

/** The proxy, check or gRPC server. The worker calls `listen` on it. */
export interface Listener {
  readonly server: Server;
  /**
   * Stops accepting, finishes what was accepted, and closes idle connections. Streams that are still open
   * when `giveUp` fires are cut.
   */
  drain(giveUp: AbortSignal): Promise<void>;
}

/** The least time that a listener gets to drain, for the checks that reached it while earlier listeners drained. */
const MIN_DRAIN_MS = 2000;

/** Drains listeners in order within `timeoutMs`. Later ones still get a moment if a stream uses up that time. */
export async function drainInTurn(listeners: readonly Listener[], timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  let leftMs = timeoutMs;
  for (const listener of listeners) {
    await stopAccepting(listener.server);
    await listener.drain(AbortSignal.timeout(leftMs));
    leftMs = Math.max(Math.ceil(deadline - performance.now()), MIN_DRAIN_MS);
  }
}

/** What `/readyz` and `/metrics` report. */
export interface Health {
  ready(): boolean;
  /** Prometheus text, summed over the workers. */
  metrics(): Promise<string>;
}
