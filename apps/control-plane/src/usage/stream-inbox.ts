import { REPORT_FORMAT, reportStreams, type ReportInbox, type ReportKind } from '@weir/contracts';
import type { Logger } from '@weir/runtime';
import type { RedisLocation } from '../publishing/redis/redis-location';
import { DAY_MS, MINUTE_MS } from './periods';

/** How long a report in a later format waits for a control plane that can read it. */
const MAX_WAIT_DAYS = 7;
/** How often the waiting reports are read again, to drop those that are too old. */
const RESCAN_INTERVAL_MS = 10 * MINUTE_MS;

interface StreamEntry {
  id: string;
  text: string;
}

function hasLaterFormat(text: string): boolean {
  // Nodes write the format first, which spares parsing a large report twice.
  if (text.startsWith(`{"format":${REPORT_FORMAT},`)) return false;
  try {
    const { format } = JSON.parse(text) as { format?: unknown };
    return typeof format === 'number' && format > REPORT_FORMAT;
  } catch {
    return false;
  }
}

/** A stream id starts with the time at which Redis added the entry. */
const isTooOld = ({ id }: StreamEntry): boolean => Date.now() - parseInt(id) > MAX_WAIT_DAYS * DAY_MS;

/**
 * The reports in one location's Redis. Every control plane reads them, and removes them once they are stored.
 * Those from nodes of a later release are skipped, and stay in the stream for an upgraded control plane.
 */
export class StreamInbox implements ReportInbox {
  /** The id up to which the stream holds only waiting reports. */
  private skippedUpTo: string | undefined;
  private scanStartedAt = performance.now();

  constructor(
    private readonly location: RedisLocation,
    private readonly kind: ReportKind,
    private readonly log: Logger,
  ) {}

  async read(count: number): Promise<StreamEntry[]> {
    if (performance.now() - this.scanStartedAt > RESCAN_INTERVAL_MS) {
      this.scanStartedAt = performance.now();
      this.skippedUpTo = undefined;
    }
    // Unless Redis holds this installation's config, its nodes may be another's.
    while (this.location.state().revisions) {
      const start = this.skippedUpTo ? `(${this.skippedUpTo}` : '-';
      const rows = await this.location.redis.xrange(reportStreams[this.kind], start, '+', 'COUNT', count);
      if (rows.length === 0) break;
      const entries = rows.map(([id, fields]) => ({ id, text: fields.at(-1) ?? '' }));
      const later = new Set(entries.filter(({ text }) => hasLaterFormat(text)));
      await this.dropTooOld([...later].filter(isTooOld));
      // The position stops before the first readable report, which must be read again if storing it fails.
      for (const entry of entries) {
        if (!later.has(entry)) return entries.filter((each) => !later.has(each));
        if (!isTooOld(entry)) this.skip(entry);
      }
    }
    return [];
  }

  async remove(ids: string[]): Promise<void> {
    await this.location.redis.xdel(reportStreams[this.kind], ...ids);
  }

  private skip({ id }: StreamEntry): void {
    if (this.skippedUpTo === undefined) {
      this.log.warn(
        { location: this.location.name },
        `Nodes of a later release send ${this.kind} reports that this control plane cannot read. ` +
          `They wait in Redis for up to ${MAX_WAIT_DAYS} days: upgrade the control plane.`,
      );
    }
    this.skippedUpTo = id;
  }

  private async dropTooOld(entries: StreamEntry[]): Promise<void> {
    if (entries.length === 0) return;
    await this.remove(entries.map(({ id }) => id));
    this.log.warn(
      { location: this.location.name, dropped: entries.length },
      `Dropped ${this.kind} reports that no control plane could read within ${MAX_WAIT_DAYS} days`,
    );
  }
}
