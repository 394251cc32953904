/** A limit's place in a `RuleShare`. */
export interface RuleOwner {
  readonly tenant: string;
  readonly spec: { readonly scope: string };
}

/**
 * Shares a bounded table between tenants, and within a tenant between rules. Up to `capacity` anyone may add. A reserve
 * of the same size follows, of which a tenant can never take the last quarter that the others have left, and in which
 * a rule may hold only as much as its tenant could still add. So the rule that has filled the table is the one to stop.
 */
export class RuleShare {
  total = 0;
  private readonly byTenant = new Map<string, number>();
  private readonly byRule = new Map<string, number>();

  constructor(private readonly capacity: number) {}

  /** Whether there is room for one more entry. */
  hasRoom({ tenant, spec }: RuleOwner): boolean {
    if (this.total < this.capacity) return true;
    const ofTenant = this.byTenant.get(tenant) ?? 0;
    const leftByOthers = 2 * this.capacity - (this.total - ofTenant);
    return (this.byRule.get(spec.scope) ?? 0) + 1 <= 0.75 * leftByOthers - ofTenant;
  }

  add({ tenant, spec }: RuleOwner, entries: 1 | -1 = 1): void {
    this.total += entries;
    addTo(this.byTenant, tenant, entries);
    addTo(this.byRule, spec.scope, entries);
  }

  remove(owner: RuleOwner): void {
    this.add(owner, -1);
  }
}

function addTo(counts: Map<string, number>, name: string, change: number): void {
  const count = (counts.get(name) ?? 0) + change;
  if (count > 0) counts.set(name, count);
  else counts.delete(name);
}
