import type { ReportInbox, ReportKind } from './reports';
import type { Allowance } from './usage';

/** The reports and counts of the node of a `weir up` without Redis. `service` is `tenant/name`. */
export interface LocalUsage {
  location: string;
  inboxes: Record<ReportKind, ReportInbox>;
  lookUp(service: string, caller: string): Promise<Allowance[]>;
  reset(service: string, caller: string): Promise<void>;
}
