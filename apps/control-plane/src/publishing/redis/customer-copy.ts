import { customersHeadSchema, FLEET_FORMAT, fleetKeys, type CustomersHead } from '@weir/contracts';
import type { RedisClient } from '@weir/redis';
import { randomUUID } from 'node:crypto';
import type { LocationContext } from '../location';
import addPage from './add-page.lua';
import writeCustomers from './write-customers.lua';

// A new snapshot is due once replaying the changes costs a node more than reading one. Costs are in entries.
const WORK_PER_CHANGE = 100;
const WORK_PER_PAGE = 1000;
const MIN_BACKLOG = 50_000;

type ExpectedHead = Partial<Pick<CustomersHead, 'epoch' | 'snapshot'>>;

/**
 * The caller records and blocks in one location's Redis: a snapshot, and a stream of the changes since.
 * The two are written apart, so a block doesn't wait for a million records to be copied.
 */
export class CustomerCopy {
  /** The revision that a new node would have loaded at the last sync. */
  revision: number | undefined;

  constructor(
    private readonly redis: RedisClient,
    private readonly context: LocationContext,
  ) {}

  /** Appends the changes that Redis lacks. Returns whether it wrote. */
  async update(): Promise<boolean> {
    const { customers, clock } = this.context;
    const fields = await this.redis.hgetall(fleetKeys.customersHead);
    const head = await this.validHead(fields);
    // Read after the head, so a head beyond it can only mean that the database was restored.
    const latest = await customers.revision();
    this.revision = head?.snapshot ? head.revision : undefined;
    if (head) {
      clock.observe(head.revision);
      if (head.revision >= latest) return false;
      if (await this.appendAfter(head.revision, head)) return true;
    }

    this.revision = undefined;
    const epoch = randomUUID();
    const start = await customers.recentRevision();
    if (!(await this.write(fields, ['restart', FLEET_FORMAT, epoch, start]))) return false;
    await this.appendAfter(start, { epoch });
    return true;
  }

  /** Writes a snapshot where there is none, or where one is due. Returns whether it wrote. */
  async renewSnapshot(stopping: AbortSignal): Promise<boolean> {
    const { customers } = this.context;
    const head = await this.validHead(await this.redis.hgetall(fleetKeys.customersHead));
    if (!head) return false;
    if (head.snapshot && head.backlog < Math.max(MIN_BACKLOG, head.snapshotPages * WORK_PER_PAGE))
      return false;
    // After a restore, the database lacks the head's revision, so its rows would be a wrong snapshot of it.
    if (head.revision > (await customers.revision())) return false;

    const id = randomUUID();
    const key = fleetKeys.customerSnapshot(id);
    let pages = 0;
    for await (const entries of customers.snapshot()) {
      if (stopping.aborted) return false;
      await this.redis.eval(addPage, 1, key, JSON.stringify(entries));
      pages++;
    }
    const written = await this.write(
      head,
      ['snapshot', head.snapshot ?? '', id, head.revision, pages, head.backlog],
      key,
    );
    if (written) this.revision ??= head.revision;
    else await this.redis.unlink(key);
    return written;
  }

  /** The head, if it is this installation's and Redis still has the snapshot and stream that it names. */
  private async validHead(fields: Record<string, string>): Promise<CustomersHead | undefined> {
    const head = customersHeadSchema.safeParse(fields).data;
    if (head?.installation !== this.context.installation) return undefined;
    const keys = [
      ...(head.snapshot ? [fleetKeys.customerSnapshot(head.snapshot)] : []),
      ...(head.backlog > 0 ? [fleetKeys.customerChanges] : []),
    ];
    return keys.length === 0 || (await this.redis.exists(keys)) === keys.length ? head : undefined;
  }

  /** False if the database's log has no change that follows that revision. */
  private async appendAfter(start: number, expected: ExpectedHead): Promise<boolean> {
    let found = false;
    for await (const changes of this.context.customers.changesAfter(start)) {
      found = true;
      const { previous, revision, entries } = changes;
      const work = WORK_PER_CHANGE + entries.length;
      const written = await this.write(expected, [
        'append',
        previous,
        revision,
        JSON.stringify(changes),
        work,
      ]);
      if (written && expected.snapshot) this.revision = revision;
    }
    return found;
  }

  private async write(
    { epoch = '', snapshot = '' }: ExpectedHead,
    step: (string | number)[],
    ...moreKeys: string[]
  ): Promise<boolean> {
    const { head, customersHead, customerChanges, customerSnapshot } = fleetKeys;
    const keys = [head, customersHead, customerChanges, customerSnapshot(snapshot), ...moreKeys];
    return (
      (await this.redis.eval(
        writeCustomers,
        keys.length,
        ...keys,
        this.context.installation,
        epoch,
        ...step,
      )) === 1
    );
  }
}
