import { FLEET_FORMAT, fleetKeys, serviceIdOf, type ServiceEntry } from '@weir/contracts';
import type { RedisClient } from '@weir/redis';
import { randomUUID } from 'node:crypto';
import type { LocationContext } from '../location';
import writeServices from './write-services.lua';

/** If another installation's copy vanishes, as when Redis restarts, that installation has this long to write it again. */
const OWNER_GRACE_MS = 10_000;

/** The live services in one location's Redis. */
export class ServiceCopy {
  /** What Redis held at the last sync. Absent while the copy isn't this installation's. */
  revisions: ReadonlyMap<string, number> | undefined;
  private otherOwner: { owner: string; at: number } | undefined;

  constructor(
    private readonly redis: RedisClient,
    private readonly context: LocationContext,
  ) {}

  get foreign(): boolean {
    return this.otherOwner !== undefined;
  }

  /** Writes what Redis lacks. Returns whether it wrote. */
  async update(): Promise<boolean> {
    const { services, clock, installation } = this.context;
    const head = await this.redis.hgetall(fleetKeys.head);
    if (head.installation !== installation || !head.stamp) this.revisions = undefined;
    this.checkOwner(head.installation);
    const ours = head.installation === installation;
    if (ours && head.format !== String(FLEET_FORMAT)) {
      throw new Error('its copy was written by a later release of Weir. Upgrade this control plane.');
    }

    const held = ours ? await this.readRevisions() : new Map<string, number>();
    held.forEach((revision) => clock.observe(revision));
    let wrote = false;
    for await (const entries of services.laterThan(held)) {
      await this.write(entries, { completes: false });
      for (const entry of entries) held.set(serviceIdOf(entry), entry.revision);
      wrote = true;
    }
    const incomplete = !ours || !head.stamp;
    if (incomplete) await this.write([], { completes: true });
    this.revisions = held;
    return wrote || incomplete;
  }

  private checkOwner(owner: string | undefined): void {
    const { installation, takeOver } = this.context;
    if (owner === installation || (owner && owner === takeOver)) this.otherOwner = undefined;
    else if (owner) this.otherOwner = { owner, at: performance.now() };
    if (!this.otherOwner || performance.now() - this.otherOwner.at > OWNER_GRACE_MS) return;
    throw new Error(
      `its Redis holds the config of another installation (${this.otherOwner.owner}), so this control plane ` +
        `refuses to touch it. Check DATABASE_URL. To replace that config on purpose, set WEIR_TAKE_OVER=${this.otherOwner.owner}.`,
    );
  }

  /** A Redis that evicts keys may have dropped one of the two hashes. Then all is written again. */
  private async readRevisions(): Promise<Map<string, number>> {
    const [revisions, stored] = await Promise.all([
      this.redis.hgetall(fleetKeys.revisions),
      this.redis.hkeys(fleetKeys.services),
    ]);
    return new Map(stored.map((id) => [id, Number(revisions[id]) || 0]));
  }

  private async write(
    entries: readonly ServiceEntry[],
    { completes }: { completes: boolean },
  ): Promise<void> {
    const { installation, takeOver = '' } = this.context;
    const keys = [fleetKeys.head, fleetKeys.revisions, fleetKeys.services];
    const owner = await this.redis.eval(
      writeServices,
      keys.length,
      ...keys,
      ...[FLEET_FORMAT, installation, takeOver, randomUUID(), Number(completes)],
      ...entries.flatMap((entry) => [serviceIdOf(entry), entry.revision, JSON.stringify(entry)]),
    );
    this.checkOwner(String(owner));
  }
}
