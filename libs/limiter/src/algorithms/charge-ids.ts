import { LRUCache } from 'lru-cache';
import { TableParts } from '../common/table-parts';
import { digest } from './namespaces';

const MAX_IDS = 100_000;

/** Stands in for the tenant of restored ids, which are saved without one. */
export const UNKNOWN_TENANT = '';

export function chargeDigest(counterDigest: string, id: string): string {
  return digest(`${counterDigest}:${id}`);
}

/**
 * The ids of the charges that this process has recorded, so that a repeat counts once. When full, it forgets the
 * oldest id of the tenant that has the most.
 */
export class ChargeIds {
  private readonly expiries = new TableParts(
    () => new LRUCache<string, number>({ maxSize: MAX_IDS, sizeCalculation: () => 1 }),
  );
  private size = 0;

  has(tenant: string, charge: string, now: number): boolean {
    const expiresAt = this.expiries.of(tenant).peek(charge) ?? this.expiries.of(UNKNOWN_TENANT).peek(charge);
    return (expiresAt ?? -Infinity) > now;
  }

  add(tenant: string, charge: string, expiresAt: number): void {
    if (!this.expiries.of(tenant).has(charge)) {
      if (this.size < MAX_IDS) this.size++;
      else this.expiries.largest(tenant).pop();
    }
    this.expiries.of(tenant).set(charge, expiresAt);
  }
}
