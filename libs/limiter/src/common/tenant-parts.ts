/** How often `largest` compares all parts. In between it may be this many entries off. */
const RESCAN_EVERY = 64;

/** A bounded table in one part for each tenant. A full table evicts from the largest part, whoever is adding. */
export class TenantParts<Part extends { readonly size: number }> {
  private readonly parts = new Map<string, Part>();
  private lastLargest: Part | undefined;
  private calls = 0;

  constructor(private readonly createPart: () => Part) {}

  of(tenant: string): Part {
    let part = this.parts.get(tenant);
    if (!part) this.parts.set(tenant, (part = this.createPart()));
    return part;
  }

  all(): Iterable<Part> {
    return this.parts.values();
  }

  /** The part to evict from, so that `growing` can have one more entry. */
  largest(growing: Part): Part {
    let largest = this.lastLargest ?? growing;
    if (this.calls++ % RESCAN_EVERY === 0 || largest.size <= RESCAN_EVERY) {
      for (const part of this.parts.values()) if (part.size > largest.size) largest = part;
    }
    return (this.lastLargest = growing.size >= largest.size ? growing : largest);
  }
}
