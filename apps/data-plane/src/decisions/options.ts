import type { Engine } from '@weir/engine';
import type { Logger } from '@weir/runtime';

export const MAX_WAITING = 20_000;

export interface DecisionOptions {
  engine: Engine;
  /** What peers beyond loopback must send. Without one, they get only the health routes. */
  token: string | undefined;
  log: Logger;
  /** How many requests may wait at once on a port, for Redis or in a leaky bucket. */
  maxWaiting?: number;
}
