import type { UsageCounts, UsageReport } from '@weir/contracts';
import type { ActiveRule, Decision, Service, LimitStatus, Stats } from '@weir/engine';
import { forEachCounted } from '@weir/insight';
import { concealCaller } from '@weir/policy';
import { TopCallers, weightOf } from './top-callers';

/** Callers in one report. The others keep their counts for a later report. */
const REPORTED_CALLERS = { perRule: 50, total: 1000 };
const MAX_WAITING_CALLERS = 20_000;

type Row = UsageReport['counts'][number];
type AnyStats = Stats & { blocked?: number; unavailable?: number };

interface Meter {
  /** Unset when it is removed. */
  keeper: UsageMeter | undefined;
  service: string;
  rule: string;
  callers: TopCallers;
  /** For a service: the rules that it had when last seen. */
  rules?: readonly ActiveRule[];
}

/** Turns the engine's running totals into what has happened since the last report, and finds the top callers. */
export class UsageMeter {
  private readonly meters = new Map<AnyStats, Meter>();
  /** The totals at the last report. Kept after a meter is removed, since a request in flight can still add to them. */
  private readonly reported = new WeakMap<AnyStats, AnyStats>();
  /** Of the service whose decision is being counted. */
  private sharedRuleStats: Service['sharedRuleStats'] = new Map();

  /** Starts metering a service's rules on first use, so that one that is removed before the next report is still in it. */
  count(service: Service, { outcome, limits, shadowLimits }: Decision): void {
    if (this.knownMeter(service)?.rules !== rulesOf(service)) this.watch(service);
    this.sharedRuleStats = service.sharedRuleStats;
    if (outcome === 'refused') forEachCounted(limits, this.countRefused);
    else if (outcome === 'allowed') {
      forEachCounted(limits, this.countAllowed);
      forEachCounted(shadowLimits, this.countAllowed);
    }
  }

  /** Undefined when nothing has happened. */
  take(live: readonly Service[]): Pick<UsageReport, 'counts' | 'callers'> | undefined {
    const counts: Row[] = [];
    for (const [stats, meter] of this.meters) {
      const row = rowOf(meter, stats, this.reported.get(stats));
      if (row.allowed + row.refused + row.blocked + row.unavailable === 0) continue;
      counts.push(row);
      this.reported.set(stats, { ...stats });
    }
    const callers = this.takeCallers();
    const current = new Set(
      live.flatMap((service) => [
        service.stats,
        ...rulesOf(service).flatMap((rule) => [rule.stats, rule.ownerStats]),
        ...service.sharedRuleStats.values(),
      ]),
    );
    for (const [stats, meter] of this.meters) {
      if (current.has(stats) || meter.callers.size > 0) continue;
      this.meters.delete(stats);
      meter.keeper = undefined;
    }
    return counts.length + callers.length > 0 ? { counts, callers } : undefined;
  }

  hasWaitingCallers(): boolean {
    return [...this.meters.values()].some(({ callers }) => callers.size > 0);
  }

  private knownMeter(of: Service | ActiveRule): Meter | undefined {
    const meter = of.meter as Meter | undefined;
    return meter?.keeper === this ? meter : (of.meter = this.meters.get(of.stats));
  }

  private watch(service: Service): void {
    const { id, config, stats, sharedRuleStats } = service;
    const rules = rulesOf(service);
    this.meterOf(stats, id, '').rules = rules;
    for (const { owner, rule, stats, ownerStats } of rules) {
      const ownerId = `${config.tenant}/${owner}`;
      this.meterOf(stats, ownerId, rule.name);
      const part = sharedRuleStats.get(stats);
      if (!part) continue;
      this.meterOf(ownerStats, ownerId, '');
      this.meterOf(part, id, `${owner}/${rule.name}`);
    }
  }

  private meterOf(stats: AnyStats, service: string, rule: string): Meter {
    const meter = this.meters.get(stats) ?? {
      keeper: this,
      service,
      rule,
      callers: new TopCallers(),
    };
    this.meters.set(stats, meter);
    return meter;
  }

  /** A shared quota's callers are counted under the quota, and again under the service that they called. */
  private add({ active, caller }: LimitStatus, field: keyof UsageCounts): void {
    const own = this.knownMeter(active.rule);
    if (own) own.callers.countsOf(caller)[field]++;
    const part = this.sharedRuleStats.size > 0 && this.sharedRuleStats.get(active.rule.stats);
    const meter = part && this.meters.get(part);
    if (meter) meter.callers.countsOf(caller)[field]++;
  }

  private readonly countAllowed = (status: LimitStatus, refusedInShadow: boolean): void => {
    this.add(status, 'allowed');
    if (refusedInShadow) this.add(status, 'shadowRefused');
  };

  private readonly countRefused = (status: LimitStatus, refused: boolean): void => {
    if (refused) this.add(status, 'refused');
  };

  private takeCallers(): UsageReport['callers'] {
    const meters = [...this.meters.values()].filter(({ callers }) => callers.size > 0);
    // With many rules, fewer callers of each are sorted, since the report can't hold them all.
    const perRule = Math.min(
      REPORTED_CALLERS.perRule,
      Math.ceil((2 * REPORTED_CALLERS.total) / meters.length),
    );
    const chosen = meters
      .flatMap((meter) =>
        meter.callers.heaviest(perRule).map(([caller, counts]) => ({ meter, caller, counts })),
      )
      .sort((one, other) => weightOf(other.counts) - weightOf(one.counts))
      .slice(0, REPORTED_CALLERS.total);
    for (const { meter, caller } of chosen) meter.callers.forget(caller);
    if (meters.reduce((sum, { callers }) => sum + callers.size, 0) > MAX_WAITING_CALLERS) {
      for (const { callers } of meters) callers.clear();
    }
    return chosen.map(({ meter: { service, rule }, caller, counts }) => ({
      service,
      rule,
      caller: concealCaller(caller),
      ...counts,
    }));
  }
}

function rulesOf({ rollout, rules }: Service): readonly ActiveRule[] {
  return rollout === undefined ? rules : rollout.rules;
}

function rowOf({ service, rule }: Meter, stats: AnyStats, reported?: AnyStats): Row {
  const growth = (field: keyof AnyStats): number => (stats[field] ?? 0) - (reported?.[field] ?? 0);
  return {
    service,
    rule,
    allowed: growth('allowed'),
    refused: growth('refused'),
    shadowRefused: growth('shadowRefused'),
    blocked: growth('blocked'),
    unavailable: growth('unavailable'),
  };
}
