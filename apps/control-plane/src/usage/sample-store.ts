import { REPORT_FORMAT, type SampledRequest } from '@weir/contracts';
import { MIN_REQUESTS, isTooThin, type Sample, type SampleEntry } from '@weir/insight';
import type { Transaction } from '../database/database';

/** Of one service. About 100,000 requests. */
const MAX_BYTES = 16 * 2 ** 20;
/** Parts are read so many at a time, so that other work gets its turn. */
const PAGE = 200;

interface Holding {
  rank: number;
  _sum: { bytes: number | null; count: number | null };
}

/** The lowest rank from which all that is held fits. */
function floorThatFits(holdings: Holding[]): number {
  let bytes = 0;
  for (const { rank, _sum } of holdings.toSorted((one, other) => other.rank - one.rank)) {
    bytes += _sum.bytes ?? 0;
    if (bytes > MAX_BYTES) return rank + 1;
  }
  return 0;
}

async function holdingsOf(db: Transaction, where: object): Promise<Holding[]> {
  const holdings = await db.samplePart.groupBy({ by: ['rank'], where, _sum: { bytes: true, count: true } });
  return holdings;
}

/** Drops whole callers from a sample that has outgrown its size. The emptied parts stay, to say so. */
export async function thinSamples(tx: Transaction): Promise<void> {
  const large = await tx.samplePart.groupBy({
    by: ['service'],
    having: { bytes: { _sum: { gt: MAX_BYTES } } },
  });
  for (const { service } of large) {
    const floor = floorThatFits(await holdingsOf(tx, { service }));
    await tx.samplePart.updateMany({
      where: { service, rank: { lt: floor }, count: { gt: 0 } },
      data: { floor, count: 0, bytes: 0, requests: '[]' },
    });
  }
}

interface Parts {
  service: { in: string[] };
  format: number;
  at: { gt: Date; lt?: Date };
}

interface Stretch {
  where: Parts;
  floor: number;
  count: number;
}

async function stretchOf(db: Transaction, where: Parts, recordedFloor: number): Promise<Stretch> {
  const holdings = await holdingsOf(db, where);
  const floor = Math.max(recordedFloor, floorThatFits(holdings));
  const count = holdings.reduce((sum, { rank, _sum }) => sum + (rank >= floor ? (_sum.count ?? 0) : 0), 0);
  return { where, floor, count };
}

/** A flood thins the sample while it lasts. The time since then may hold more whole sequences than the hour does. */
async function richestStretch(db: Transaction, all: Parts): Promise<Stretch> {
  let where = all;
  let best: Stretch | undefined;
  const floors = await db.samplePart.groupBy({
    by: ['floor'],
    where,
    _max: { at: true },
    orderBy: { floor: 'desc' },
  });
  for (const { floor, _max } of floors) {
    if (!_max.at || _max.at <= where.at.gt) continue;
    const stretch = await stretchOf(db, where, floor);
    if (!best || stretch.count > best.count) best = stretch;
    where = { ...where, at: { gt: _max.at } };
  }
  return best ?? { where, floor: 0, count: 0 };
}

/** The time before the sample was first thinned or since it was last, whichever holds more. */
async function calmStretch(db: Transaction, all: Parts): Promise<Stretch | undefined> {
  const { _min, _max } = await db.samplePart.aggregate({
    where: { ...all, floor: { gt: 0 } },
    _min: { at: true },
    _max: { at: true },
  });
  if (!_min.at || !_max.at) return undefined;
  const before = await stretchOf(db, { ...all, at: { ...all.at, lt: _min.at } }, 0);
  const after = await stretchOf(db, { ...all, at: { gt: _max.at } }, 0);
  return before.count > after.count ? before : after;
}

/** What was recorded of these services after `since`. */
export async function readSample(
  db: Transaction,
  tenant: string,
  services: string[],
  since: Date,
): Promise<Sample> {
  const all: Parts = {
    service: { in: services.map((service) => `${tenant}/${service}`) },
    format: REPORT_FORMAT,
    at: { gt: since },
  };
  const richest = await richestStretch(db, all);
  const sample = { ...(await readStretch(db, tenant, richest)), omitsFlood: richest.where !== all };
  // With a few callers, a share of them is no use however many requests it holds.
  const calm = isTooThin(sample) ? await calmStretch(db, all) : undefined;
  if (!calm || calm.count < MIN_REQUESTS) return sample;
  return { ...(await readStretch(db, tenant, calm)), omitsFlood: true };
}

async function readStretch(db: Transaction, tenant: string, stretch: Stretch): Promise<Sample> {
  const entries: SampleEntry[] = [];
  let { floor } = stretch;
  for (let lastId: bigint | undefined = 0n; lastId !== undefined;) {
    const parts: { id: bigint; service: string; location: string; floor: number; requests: string }[] =
      await db.samplePart.findMany({
        where: {
          ...stretch.where,
          id: { gt: lastId },
          OR: [{ rank: { gte: floor } }, { floor: { gt: floor } }],
        },
        orderBy: { id: 'asc' },
        take: PAGE,
      });
    for (const part of parts) {
      // The sample may be thinned while it is being read.
      floor = Math.max(floor, part.floor);
      const destination = { service: part.service.slice(tenant.length + 1), location: part.location };
      for (const request of JSON.parse(part.requests) as SampledRequest[])
        entries.push({ ...destination, request });
    }
    lastId = parts[PAGE - 1]?.id;
  }
  return { entries: entries.sort((one, other) => one.request.atMs - other.request.atMs), floor };
}
