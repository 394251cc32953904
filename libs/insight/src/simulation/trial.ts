import type { Comparison } from '@weir/contracts';
import { KnownSegments } from '@weir/policy';
import { counted } from '../wording';
import { isRefused, SimulationTotals, listCallers } from './totals';
import { Simulation, type SimulatedDecision, type Setting } from './simulation';
import { Timeline } from './timeline';

/** One document, or two side by side, on the same traffic. */
export class Trial {
  readonly subject: SimulationTotals;
  readonly against: SimulationTotals | undefined;
  private readonly timeline = new Timeline();

  constructor(subject: Setting, against?: Setting) {
    this.subject = new SimulationTotals(new Simulation(subject));
    this.against = against && new SimulationTotals(new Simulation(against));
  }

  add(atMs: number, ruling: SimulatedDecision | undefined, otherRuling: SimulatedDecision | undefined): void {
    this.subject.add(ruling, isRefused(otherRuling));
    this.against?.add(otherRuling, isRefused(ruling));
    this.timeline.add(atMs, isRefused(ruling), isRefused(otherRuling));
  }

  toComparison(notes: readonly string[]): Comparison {
    const { subject, against } = this;
    const totals = against ? [subject, against] : [subject];
    const known = new KnownSegments(totals.flatMap(({ simulation }) => simulation.setting.policies));
    const newcomers =
      against && subject.callers.sorted().filter((row) => row.refused > 0 && row.refusedByOther === 0);
    const limits = [
      totals.some(({ callers }) => callers.hasForgotten) &&
        'There were too many callers to remember them all, so their own counts may fall short. The totals are exact.',
      totals.some(({ uncounted }) => uncounted > 0) &&
        `Over ${counted(subject.simulation.maxCounts, 'count')} were alive at once. Requests of further callers are taken as allowed.`,
    ];
    return {
      ...subject.toOutcome(known),
      against: against?.toOutcome(known),
      newlyAffected: newcomers && { count: newcomers.length, callers: listCallers(newcomers, known) },
      ...this.timeline.toSeries(),
      notes: [...notes, ...limits.filter((note) => note !== false)],
    };
  }
}
