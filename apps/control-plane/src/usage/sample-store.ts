import { REPORT_FORMAT, type SampledRequest } from '@weir/contracts';
import { hasTooFewCallers, MIN_REQUESTS, type Sample, type SampleEntry } from '@weir/insight';
import type { Transaction } from '../database/database';

/** The size of one service's sample: about 100,000 requests. */
const MAX_BYTES = 16 * 2 ** 20;
/** Parts per query, so that reading a sample never blocks other work for long. */
const PAGE_SIZE = 200;

interface RankTotal {
  rank: number;
  _sum: { bytes: number | null; count: number | null };
}

/** The lowest rank to keep, so that it and the ranks above fit in MAX_BYTES. */
function floorThatFits(totals: RankTotal[]): number {
  let bytes = 0;
  for (const { rank, _sum } of totals.toSorted((one, other) => other.rank - one.rank)) {
    bytes += _sum.bytes ?? 0;
    if (bytes > MAX_BYTES) return rank + 1;
  }
  return 0;
}

async function totalsByRank(db: Transaction, where: object): Promise<RankTotal[]> {
  const totals = await db.samplePart.groupBy({ by: ['rank'], where, _sum: { bytes: true, count: true } });
  return totals;
}

/** Drops whole callers from a sample that has outgrown its size. Emptied parts stay, to record the new floor. */
export async function thinSamples(tx: Transaction): Promise<void> {
  const large = await tx.samplePart.groupBy({
    by: ['service'],
    having: { bytes: { _sum: { gt: MAX_BYTES } } },
  });
  for (const { service } of large) {
    const floor = floorThatFits(await totalsByRank(tx, { service }));
    await tx.samplePart.updateMany({
      where: { service, rank: { lt: floor }, count: { gt: 0 } },
      data: { floor, count: 0, bytes: 0, requests: '[]' },
    });
  }
}

interface PartFilter {
  service: { in: string[] };
  format: number;
  at: { gt: Date; lt?: Date };
}

interface SampleRange {
  where: PartFilter;
  floor: number;
  count: number;
}

async function rangeOf(db: Transaction, where: PartFilter, recordedFloor: number): Promise<SampleRange> {
  const totals = await totalsByRank(db, where);
  const floor = Math.max(recordedFloor, floorThatFits(totals));
  const count = totals.reduce((sum, { rank, _sum }) => sum + (rank >= floor ? (_sum.count ?? 0) : 0), 0);
  return { where, floor, count };
}

/** The range with the most usable requests. A range is read at its highest floor, so one that starts after a flood may win. */
async function largestRange(db: Transaction, all: PartFilter): Promise<SampleRange> {
  let where = all;
  let best: SampleRange | undefined;
  const floors = await db.samplePart.groupBy({
    by: ['floor'],
    where,
    _max: { at: true },
    orderBy: { floor: 'desc' },
  });
  for (const { floor, _max } of floors) {
    if (!_max.at || _max.at <= where.at.gt) continue;
    const range = await rangeOf(db, where, floor);
    if (!best || range.count > best.count) best = range;
    where = { ...where, at: { gt: _max.at } };
  }
  return best ?? { where, floor: 0, count: 0 };
}

/** The time before the sample was first thinned or since it was last, whichever holds more. */
async function unthinnedRange(db: Transaction, all: PartFilter): Promise<SampleRange | undefined> {
  const { _min, _max } = await db.samplePart.aggregate({
    where: { ...all, floor: { gt: 0 } },
    _min: { at: true },
    _max: { at: true },
  });
  if (!_min.at || !_max.at) return undefined;
  const before = await rangeOf(db, { ...all, at: { ...all.at, lt: _min.at } }, 0);
  const after = await rangeOf(db, { ...all, at: { gt: _max.at } }, 0);
  return before.count > after.count ? before : after;
}

/** What was recorded of these services after `since`. */
export async function readSample(
  db: Transaction,
  tenant: string,
  services: string[],
  since: Date,
): Promise<Sample> {
  const all: PartFilter = {
    service: { in: services.map((service) => `${tenant}/${service}`) },
    format: REPORT_FORMAT,
    at: { gt: since },
  };
  const largest = await largestRange(db, all);
  const sample = { ...(await readRange(db, tenant, largest)), omitsFlood: largest.where !== all };
  // Thinning keeps a fraction of the callers. If that leaves too few, a shorter range with all of them is better.
  const unthinned = hasTooFewCallers(sample) ? await unthinnedRange(db, all) : undefined;
  if (!unthinned || unthinned.count < MIN_REQUESTS) return sample;
  return { ...(await readRange(db, tenant, unthinned)), omitsFlood: true };
}

async function readRange(db: Transaction, tenant: string, range: SampleRange): Promise<Sample> {
  const entries: SampleEntry[] = [];
  let { floor } = range;
  for (let lastId: bigint | undefined = 0n; lastId !== undefined;) {
    const parts: { id: bigint; service: string; location: string; floor: number; requests: string }[] =
      await db.samplePart.findMany({
        where: {
          ...range.where,
          id: { gt: lastId },
          OR: [{ rank: { gte: floor } }, { floor: { gt: floor } }],
        },
        orderBy: { id: 'asc' },
        take: PAGE_SIZE,
      });
    for (const part of parts) {
      // The sample may be thinned while it is being read.
      floor = Math.max(floor, part.floor);
      const destination = { service: part.service.slice(tenant.length + 1), location: part.location };
      for (const request of JSON.parse(part.requests) as SampledRequest[])
        entries.push({ ...destination, request });
    }
    lastId = parts[PAGE_SIZE - 1]?.id;
  }
  return { entries: entries.sort((one, other) => one.request.atMs - other.request.atMs), floor };
}
