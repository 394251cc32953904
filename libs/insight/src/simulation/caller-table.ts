export interface CallerRow {
  caller: string;
  requests: number;
  refused: number;
  /** How many of the same requests the other document refused. */
  refusedByOther: number;
}

function mostRefusedFirst(one: CallerRow, other: CallerRow): number {
  return other.refused - one.refused || other.requests - one.requests;
}

/** Counts by caller, exact until the table is full. Then it evicts the half with the fewest refusals and requests. */
export class CallerTable {
  hasEvicted = false;
  private rows = new Map<string, CallerRow>();

  constructor(private readonly capacity: number) {}

  add(caller: string, refused: boolean, refusedByOther: boolean): void {
    let row = this.rows.get(caller);
    if (!row) {
      if (this.rows.size >= this.capacity) this.evictHalf();
      this.rows.set(caller, (row = { caller, requests: 0, refused: 0, refusedByOther: 0 }));
    }
    row.requests++;
    if (refused) row.refused++;
    if (refusedByOther) row.refusedByOther++;
  }

  sorted(): CallerRow[] {
    return [...this.rows.values()].sort(mostRefusedFirst);
  }

  private evictHalf(): void {
    const kept = this.sorted().slice(0, this.capacity / 2);
    this.rows = new Map(kept.map((row) => [row.caller, row]));
    this.hasEvicted = true;
  }
}
