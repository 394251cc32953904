import type { QueuedOperation } from './queued-operation';

/** Tenants take turns, so that one's flood delays no other. Within a tenant, and so for each counter, order is kept. */
export class FairOperationQueue {
  size = 0;
  /** In the order of their turns. */
  private readonly tenants = new Map<string, { entries: QueuedOperation[]; next: number }>();

  push(entry: QueuedOperation): void {
    const queue = this.tenants.get(entry.tenant);
    if (queue) queue.entries.push(entry);
    else this.tenants.set(entry.tenant, { entries: [entry], next: 0 });
    this.size++;
  }

  /** Removes up to `count` entries of the next tenant, or up to `maxCount` so as not to split a request. */
  nextTurn(count: number, maxCount: number): QueuedOperation[] {
    const [tenant, queue] = this.tenants.entries().next().value!;
    const { entries, next } = queue;
    let end = Math.min(next + count, entries.length);
    const { request } = entries[end - 1]!;
    while (request && end < next + maxCount && entries[end]?.request === request) end++;
    this.size -= end - next;
    this.tenants.delete(tenant);
    if (end < entries.length) {
      // Dropping the sent entries only once they are half of the array keeps the copying linear.
      const isHalfSent = 2 * end > entries.length;
      this.tenants.set(
        tenant,
        isHalfSent ? { entries: entries.slice(end), next: 0 } : { entries, next: end },
      );
    }
    return entries.slice(next, end);
  }

  removeAll(): QueuedOperation[] {
    const all = [...this.tenants.values()].flatMap(({ entries, next }) => entries.slice(next));
    this.tenants.clear();
    this.size = 0;
    return all;
  }
}
