/** About how many of the latest costs the mean follows. */
const SPAN = 100;

/** The moving mean of the costs that upstreams have reported for one metered rule. */
export class RecentCosts {
  private mean = 0;
  private count = 0;

  add(cost: number): void {
    // A negative cost is a refund, and says nothing of what a request costs.
    if (cost < 0) return;
    this.count = Math.min(this.count + 1, SPAN);
    this.mean += (cost - this.mean) / this.count;
  }

  /** For a request whose own cost never came. At least 1, so that hanging up is never free. */
  estimate(): number {
    return Math.max(1, Math.round(this.mean));
  }
}
