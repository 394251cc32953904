import type { Comparison } from '@weir/contracts';
import { KnownSegments } from '@weir/policy';
import { counted } from '../wording';
import { isRefused, SimulationTotals, listCallers } from './totals';
import { Simulation, type SimulatedDecision, type SimulationOptions } from './simulation';
import { Timeline } from './timeline';

/** One document, or two side by side, on the same traffic. */
export class ComparisonBuilder {
  readonly subject: SimulationTotals;
  readonly against: SimulationTotals | undefined;
  private readonly timeline = new Timeline();

  constructor(subject: SimulationOptions, against?: SimulationOptions) {
    this.subject = new SimulationTotals(new Simulation(subject));
    this.against = against && new SimulationTotals(new Simulation(against));
  }

  add(
    atMs: number,
    decided: SimulatedDecision | undefined,
    otherDecided: SimulatedDecision | undefined,
  ): void {
    this.subject.add(decided, isRefused(otherDecided));
    this.against?.add(otherDecided, isRefused(decided));
    this.timeline.add(atMs, isRefused(decided), isRefused(otherDecided));
  }

  build(notes: readonly string[]): Comparison {
    const { subject, against } = this;
    const totals = against ? [subject, against] : [subject];
    const known = new KnownSegments(totals.flatMap(({ simulation }) => simulation.options.policies));
    const newlyRefused =
      against && subject.callers.sorted().filter((row) => row.refused > 0 && row.refusedByOther === 0);
    const limits = [
      totals.some(({ callers }) => callers.hasEvicted) &&
        'There were too many callers to remember them all, so their own counts may fall short. The totals are exact.',
      totals.some(({ uncounted }) => uncounted > 0) &&
        `Over ${counted(subject.simulation.maxCounters, 'count')} were alive at once. Requests of further callers are taken as allowed.`,
    ];
    return {
      ...subject.toOutcome(known),
      against: against?.toOutcome(known),
      newlyAffected: newlyRefused && {
        count: newlyRefused.length,
        callers: listCallers(newlyRefused, known),
      },
      ...this.timeline.toSeries(),
      notes: [...notes, ...limits.filter((note) => note !== false)],
    };
  }
}
