import cluster from 'node:cluster';
import { Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitForIdle } from './wait-for-idle';

const GAP_MS = 5;
const MAX_WAIT_FOR_GAP_MS = 300;
/** By then the node's other workers have stopped accepting too. */
const SIBLINGS_MS = 2 * MAX_WAIT_FOR_GAP_MS;

/**
 * Closing a port resets the connections that are queued for it, and their requests are lost. So this closes it in a
 * gap between arrivals, and before any client is told to close its connection, which would make it open another.
 */
export async function stopAccepting(server: Server): Promise<void> {
  let accepted = 0;
  server.on('connection', () => accepted++);
  await waitForIdle(() => accepted, GAP_MS, MAX_WAIT_FOR_GAP_MS);
  // An HTTP server's own `close` would cut idle connections at once.
  const emptied = new Promise((resolve) => Server.prototype.close.call(server, resolve));
  if (cluster.isWorker) await Promise.race([emptied, sleep(SIBLINGS_MS)]);
}
