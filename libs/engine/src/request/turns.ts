/** A request that matches more rules than this takes long enough to hold up others. */
const COSTLY_MATCHES = 100;
/** Sets the pause after such a request at a few times what it costs the worker and Redis. */
const MATCHES_PER_MS_OF_PAUSE = 50;
const MAX_WAITING = 10_000;

/**
 * Shares the event loop between tenants. After a costly request, its tenant's next ones wait for the loop's next
 * turn, or for a pause if other tenants have traffic. Without a costly request, nobody waits.
 */
export class Turns {
  private readonly waiting = new Map<string, (() => void)[]>();
  private lastTenant = '';
  /** Whether requests of more than one tenant have come since the last costly one. */
  private isShared = false;

  /** Without `nextTurn`, as in a simulation, nobody ever waits. */
  constructor(private readonly nextTurn?: (resume: () => void, pauseMs: number) => void) {}

  isWaiting(tenant: string): boolean {
    return this.waiting.size > 0 && this.waiting.has(tenant);
  }

  /** Runs `work` in a later turn, or gives undefined if too many wait. Only for a tenant that `isWaiting`. */
  enqueue<Result>(tenant: string, work: () => Result | Promise<Result>): Promise<Result> | undefined {
    const queue = this.waiting.get(tenant)!;
    if (queue.length >= MAX_WAITING) return undefined;
    // The work must start within `resume`, which has to learn whether it was costly. An async function catches its errors.
    const start = async (): Promise<Result> => work();
    return new Promise((resolve) => queue.push(() => resolve(start())));
  }

  noteMatches(tenant: string, matches: number): void {
    this.isShared ||= tenant !== this.lastTenant && this.lastTenant !== '';
    this.lastTenant = tenant;
    if (matches <= COSTLY_MATCHES || !this.nextTurn || this.waiting.has(tenant)) return;
    this.waiting.set(tenant, []);
    this.nextTurn(() => this.resume(tenant), this.isShared ? matches / MATCHES_PER_MS_OF_PAUSE : 0);
    this.isShared = false;
  }

  private resume(tenant: string): void {
    const queue = this.waiting.get(tenant)!;
    this.waiting.delete(tenant);
    while (queue.length > 0 && !this.waiting.has(tenant)) queue.shift()!();
    if (queue.length > 0) this.waiting.set(tenant, queue);
  }
}
