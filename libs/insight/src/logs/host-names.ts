import type { Outcome } from '@weir/contracts';
import { canonicalCaller } from '@weir/policy';
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';

const HOST_NAME = /^(?=.*[g-z])[a-z\d][\w.-]*$/i;

/** Some servers log a client's name in place of its address. The engine counts addresses, so each name is mapped to a made-up one. */
export class HostNames {
  private readonly addresses = new LRUCache<string, string>({ max: 100_000 });

  addressOf(client: string | undefined): string | undefined {
    if (client === undefined || !HOST_NAME.test(client)) return client;
    let address = this.addresses.get(client);
    if (!address) {
      const groups = hash('sha256', client.toLowerCase())
        .slice(0, 14)
        .match(/.{1,4}/g)!;
      address = `fd${groups.reverse().join(':')}::`;
      this.addresses.set(client, address);
    }
    return address;
  }

  /** Replaces the made-up addresses in results by their names. */
  restore(lists: (Outcome['callers'] | undefined)[]): void {
    const names = new Map(
      [...this.addresses].map(([name, address]) => [canonicalCaller(`ip:${address}`), name]),
    );
    for (const row of lists.flatMap((list) => list ?? [])) {
      if (names.has(row.caller)) row.caller = `ip:${names.get(row.caller)}`;
    }
  }
}
