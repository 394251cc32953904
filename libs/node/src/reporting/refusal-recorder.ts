import { formatRefusalId, type RecordedRefusal, type RefusalReport } from '@weir/contracts';
import type { Decision, LimitStatus, ObservedRequest, Service } from '@weir/engine';
import { hash, randomUUID } from 'node:crypto';
import { addressOf, factsOf, mainRefusal } from './decision-facts';

/**
 * How many records a report takes from a tenant, twice over: once reserved for the first refusals of quiet callers,
 * and once for all else. With many tenants, each has less.
 */
const RECORDS = { perTenant: 50, atLeast: 5, inAll: 1000 };
/** A user, key or address with this many records in a report is no longer quiet. Nor does a series get more. */
const RECORDS_PER_CALLER = 3;

/** One sender's refusals for one reason. */
interface Series {
  service: string;
  outcome: RecordedRefusal['outcome'];
  reason: LimitStatus | undefined;
  records: number;
  latest: RecordedRefusal;
}

/** A request's user, or else its key, or else its address. */
interface Sender {
  digest: string;
  series: Series[];
}

class TenantRefusals {
  readonly senders = new Map<string, Sender>();
  private readonly recordsByIdentity = new Map<string, number>();
  private readonly used = { reserved: 0, spare: 0 };

  /** Takes room for a record. A flood that varies its keys, addresses or paths still repeats one of its identities. */
  admit(identities: readonly (string | undefined)[], isFirst: boolean, room: number): boolean {
    const { used, recordsByIdentity: held } = this;
    const isQuiet = (name: string | undefined): boolean =>
      !name || (held.get(name) ?? 0) < RECORDS_PER_CALLER;
    if (isFirst && used.reserved < room && identities.every(isQuiet)) used.reserved++;
    else if (used.spare < room) used.spare++;
    else return false;
    for (const name of new Set(identities)) if (name) held.set(name, (held.get(name) ?? 0) + 1);
    return true;
  }
}

/** Keeps the refusals of one report. A caller's further refusals only add to a count, so a flood costs little. */
export class RefusalRecorder {
  private readonly tenants = new Map<string, TenantRefusals>();
  private records: RecordedRefusal[] = [];

  constructor(
    private readonly now: () => number,
    private readonly withPaths: boolean,
  ) {}

  /** Gives the id that leads to the refusal, or to another of its sender's. Undefined if there is no room for any. */
  record(service: Service, decision: Decision, observed: ObservedRequest): string | undefined {
    const { outcome } = decision;
    if (outcome === 'allowed' || outcome === 'preflight') return undefined;
    const { tenant: tenantName, version } = service.config;
    const tenant = this.tenantOf(tenantName);
    const reason = mainRefusal(decision);
    const key = observed.identity.apiKey()?.name;
    const name = observed.identity.user()?.name ?? key ?? addressOf(observed) ?? reason?.caller ?? '';
    const known = tenant.senders.get(name);
    const series = known?.series.find(
      (each) =>
        each.service === service.id &&
        each.outcome === outcome &&
        each.reason?.active === reason?.active &&
        each.reason?.caller === reason?.caller,
    );

    const isRepeat = series !== undefined && series.records >= RECORDS_PER_CALLER;
    if (isRepeat || !tenant.admit([name, key, addressOf(observed)], !series, this.room)) {
      if (!series) return known && formatRefusalId(known.digest, this.now(), '0000');
      series.latest.count++;
      return series.latest.id;
    }

    const sender = known ?? { digest: hash('sha256', `${tenantName} ${name}`).slice(0, 12), series: [] };
    const atMs = this.now();
    const id = formatRefusalId(sender.digest, atMs, randomUUID().slice(0, 4));
    const facts = factsOf(decision, observed, this.withPaths);
    const latest = { id, atMs, service: service.id, version, outcome, ...facts, count: 1 };
    this.records.push(latest);
    tenant.senders.set(name, sender);
    if (series) Object.assign(series, { latest, records: series.records + 1 });
    else sender.series.push({ service: service.id, outcome, reason, records: 1, latest });
    return id;
  }

  /** Undefined when nothing was refused. */
  take(): Pick<RefusalReport, 'refusals'> | undefined {
    const refusals = this.records;
    this.records = [];
    this.tenants.clear();
    return refusals.length > 0 ? { refusals } : undefined;
  }

  private get room(): number {
    return Math.max(RECORDS.atLeast, Math.min(RECORDS.perTenant, RECORDS.inAll / this.tenants.size));
  }

  private tenantOf(name: string): TenantRefusals {
    let tenant = this.tenants.get(name);
    if (!tenant) this.tenants.set(name, (tenant = new TenantRefusals()));
    return tenant;
  }
}
