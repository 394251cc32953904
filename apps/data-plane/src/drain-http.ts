import type { HttpServer } from '@weir/http';
import { waitForIdle } from './wait-for-idle';

/** While draining, a request may be on its way over a connection that looks idle. */
const IDLE_GRACE_MS = 500;
/** A balancer works through its idle connections one by one, and would lose a request to any that closed first. */
const MAX_IDLE_GRACE_MS = 5000;

async function closeIdleConnections(http: HttpServer, signal: AbortSignal): Promise<void> {
  while (http.connectionCount > 0) {
    await waitForIdle(() => http.requestCount, IDLE_GRACE_MS, MAX_IDLE_GRACE_MS, signal);
    http.closeIdleConnections();
  }
}

/** A `Listener`'s `drain`, for one that speaks HTTP/1. */
export async function drainHttp(http: HttpServer, giveUp: AbortSignal): Promise<void> {
  http.isDraining = true;
  const drained = new AbortController();
  // It rejects only when it is stopped.
  closeIdleConnections(http, drained.signal).catch(() => {});
  await new Promise<unknown>((resolve) => {
    http.server.close(resolve);
    if (giveUp.aborted) resolve(undefined);
    giveUp.addEventListener('abort', resolve, { once: true });
  });
  drained.abort();
  http.closeAllConnections();
}
