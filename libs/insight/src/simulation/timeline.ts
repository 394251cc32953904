import type { Comparison } from '@weir/contracts';

const MAX_POINTS = 120;
/** In seconds. Each divides the next, so that points merge exactly. Past the last, steps double. */
const STEPS = [1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400];

type Point = Omit<Comparison['series'][number], 'at'>;

const emptyPoint = (): Point => ({ requests: 0, refused: 0, refusedAgainst: 0 });

/** Requests over time, in steps that widen as the span grows. They must come in time order. */
export class Timeline {
  private stepMs = 1000;
  private startMs = 0;
  private points: Point[] = [];

  add(atMs: number, refused: boolean, refusedAgainst: boolean): void {
    if (this.points.length === 0) this.startMs = atMs - (atMs % this.stepMs);
    while (atMs - this.startMs >= MAX_POINTS * this.stepMs) this.widen();
    const point = this.pointAt(atMs);
    point.requests++;
    if (refused) point.refused++;
    if (refusedAgainst) point.refusedAgainst++;
  }

  toSeries(): Pick<Comparison, 'stepSeconds' | 'series'> {
    const { startMs, stepMs, points } = this;
    const series = points.map((point, index) => ({
      at: new Date(startMs + index * stepMs).toISOString(),
      ...point,
    }));
    return { stepSeconds: stepMs / 1000, series };
  }

  private pointAt(atMs: number): Point {
    const index = Math.floor((atMs - this.startMs) / this.stepMs);
    while (this.points.length <= index) this.points.push(emptyPoint());
    return this.points[index]!;
  }

  private widen(): void {
    const { startMs, stepMs, points } = this;
    this.stepMs = 1000 * (STEPS.find((step) => step * 1000 > stepMs) ?? stepMs / 500);
    this.startMs -= startMs % this.stepMs;
    this.points = [];
    for (const [index, { requests, refused, refusedAgainst }] of points.entries()) {
      const point = this.pointAt(startMs + index * stepMs);
      point.requests += requests;
      point.refused += refused;
      point.refusedAgainst += refusedAgainst;
    }
  }
}
