/**
 * Shares a bounded resource between tenants: none may hold more than is left free, out of twice the capacity.
 * So one tenant alone gets the whole capacity, there is always room for the next, and busy tenants end up level.
 */
export class FairShare {
  private readonly held = new Map<string, number>();
  private total = 0;

  constructor(private readonly capacity: number) {}

  hasRoom(tenant: string, units: number): boolean {
    const total = this.total + units;
    return total <= this.capacity || (this.held.get(tenant) ?? 0) + units <= 2 * this.capacity - total;
  }

  add(tenant: string, units: number): void {
    this.total += units;
    this.held.set(tenant, (this.held.get(tenant) ?? 0) + units);
  }

  remove(tenant: string, units: number): void {
    this.add(tenant, -units);
  }
}
