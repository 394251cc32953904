/** A request that matches more rules than this takes long enough to hold up others. */
const COSTLY_MATCHES = 100;

/**
 * Shares the event loop between tenants. After a costly request, its tenant's next ones wait until the loop has served
 * everyone else. Without a costly request, nobody waits.
 */
export class Turns {
  private readonly waiting = new Map<string, (() => void)[]>();

  /** Without `nextTurn`, as in a simulation, nobody ever waits. */
  constructor(private readonly nextTurn?: (resume: () => void) => void) {}

  isWaiting(tenant: string): boolean {
    return this.waiting.size > 0 && this.waiting.has(tenant);
  }

  /** Runs `work` in a later turn. Only for a tenant that `isWaiting`. */
  enqueue<Result>(tenant: string, work: () => Result | Promise<Result>): Promise<Result> {
    // The work must start within `resume`, which has to learn whether it was costly. An async function catches its errors.
    const start = async (): Promise<Result> => work();
    return new Promise((resolve) => this.waiting.get(tenant)!.push(() => resolve(start())));
  }

  noteMatches(tenant: string, matches: number): void {
    if (matches <= COSTLY_MATCHES || !this.nextTurn || this.waiting.has(tenant)) return;
    this.waiting.set(tenant, []);
    this.nextTurn(() => this.resume(tenant));
  }

  private resume(tenant: string): void {
    const queue = this.waiting.get(tenant)!;
    this.waiting.delete(tenant);
    while (queue.length > 0 && !this.waiting.has(tenant)) queue.shift()!();
    if (queue.length > 0) this.waiting.set(tenant, queue);
  }
}
