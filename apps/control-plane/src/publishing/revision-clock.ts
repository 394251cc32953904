import { Injectable } from '@nestjs/common';
import type { Transaction } from '../database/database';

const YEAR_MS = 365 * 86_400_000;

/** Gives out revisions above every one that nodes hold, even from a restored database with a slow clock. */
@Injectable()
export class RevisionClock {
  private highestSeen = 0;

  /** Notes a revision that a node or Redis holds. One over a year ahead is junk, which could exhaust the numbers. */
  observe(revision: number): void {
    if (revision > this.highestSeen && revision < (Date.now() + YEAR_MS) * 1000) this.highestSeen = revision;
  }

  async after(tx: Transaction, previous: number): Promise<number> {
    const [clock] = await tx.$queryRaw<{ micros: bigint }[]>`
      SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint AS micros`;
    return Math.max(Number(clock?.micros), previous + 1, this.highestSeen + 1);
  }
}
