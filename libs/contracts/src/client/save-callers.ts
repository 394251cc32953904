import {
  customerRoutes,
  MAX_CALLERS_PER_CALL,
  type CallerRecordInput,
  type PutCallersResult,
} from '../rest/customers';
import { listAll, type CallRoute } from './list-all';

/** A call failed after earlier ones had gone through. `cause` says why. */
export class PartlySaved extends Error {
  constructor(saved: number, total: number, cause: unknown) {
    const why = cause instanceof Error ? cause.message : String(cause);
    super(`${why}\n${saved} of ${total} records were saved. It is safe to import the file again.`, { cause });
  }
}

/** The API replaces whole records, so a change of plan alone would take a key out of its account. */
async function completed(
  call: CallRoute,
  tenant: string,
  changes: CallerRecordInput[],
): Promise<CallerRecordInput[]> {
  if (changes.every(({ plan, account, until }) => ![plan, account, until].includes(undefined)))
    return changes;
  const query = { search: changes.length === 1 ? changes[0]!.caller : undefined };
  const stored = await listAll(call, customerRoutes.listCallers, { params: { tenant }, query });
  const inForce = stored.filter(({ until }) => until === null || Date.parse(until) > Date.now());
  const byCaller = new Map(inForce.map((record) => [record.caller, record]));
  return changes.map((change) => {
    const before = byCaller.get(change.caller) ?? { plan: null, account: null, until: null };
    const { caller, plan = before.plan, account = before.account, until = before.until } = change;
    return { caller, plan, account, until };
  });
}

/** Saves any number of checked records. A field that is undefined stays as it is, and null clears it. */
export async function saveCallers(
  call: CallRoute,
  tenant: string,
  changes: CallerRecordInput[],
): Promise<{ records: CallerRecordInput[]; counts: PutCallersResult }> {
  const records = await completed(call, tenant, changes);
  const counts = { created: 0, updated: 0, unchanged: 0 };
  for (let saved = 0; saved < records.length; saved += MAX_CALLERS_PER_CALL) {
    const body = { items: records.slice(saved, saved + MAX_CALLERS_PER_CALL) };
    const result = await call(customerRoutes.putCallers, { params: { tenant }, body }).catch(
      (error: unknown) => {
        throw saved === 0 ? error : new PartlySaved(saved, records.length, error);
      },
    );
    counts.created += result.created;
    counts.updated += result.updated;
    counts.unchanged += result.unchanged;
  }
  return { records, counts };
}
