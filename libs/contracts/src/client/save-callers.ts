import {
  customerRoutes,
  MAX_CALLERS_PER_CALL,
  type CallerImportStatus,
  type CallerRecordInput,
  type PutCallersResult,
} from '../rest/customers';
import type { CallRoute } from './list-all';

/** A body may have 8 MB, and a character takes up to three bytes. */
const MAX_PART_CHARACTERS = 2_500_000;
/** The embedded database answers nothing else while it saves an import, so once it has begun, a 503 is retried for this long. */
const UNAVAILABLE_TIMEOUT_MS = 10 * 60_000;
const RETRY_INTERVAL_MS = 1000;

/** An import did not go through. The message gives the cause, and says whether anything was saved. */
export class ImportFailed extends Error {
  constructor(cause: unknown, outcome: string) {
    super(`${cause instanceof Error ? cause.message : String(cause)}\n${outcome}`, { cause });
  }
}

const NOTHING_SAVED = 'No record was changed.';
const OUTCOME_UNKNOWN = 'Either all the records were saved or none. It is safe to import the file again.';

function* partsOf(changes: readonly CallerRecordInput[]): Generator<CallerRecordInput[]> {
  let part: CallerRecordInput[] = [];
  let characters = 0;
  for (const change of changes) {
    part.push(change);
    characters += JSON.stringify(change).length;
    if (part.length < MAX_CALLERS_PER_CALL && characters < MAX_PART_CHARACTERS) continue;
    yield part;
    part = [];
    characters = 0;
  }
  if (part.length > 0) yield part;
}

async function commit(
  call: CallRoute,
  params: { tenant: string; id: string },
  parts: number,
): Promise<PutCallersResult> {
  let retryUntil = 0;
  for (;;) {
    let status: CallerImportStatus;
    try {
      status = await call(customerRoutes.commitCallerImport, { params, body: { parts } });
    } catch (error) {
      if ((error as { status?: number }).status !== 503 || Date.now() > retryUntil) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_INTERVAL_MS));
      continue;
    }
    if (status.state === 'saved') return status.counts;
    if (status.state !== 'saving')
      throw new Error(status.state === 'failed' ? status.problem : 'The import was cancelled.');
    retryUntil = Date.now() + UNAVAILABLE_TIMEOUT_MS;
  }
}

async function importCallers(
  call: CallRoute,
  tenant: string,
  changes: readonly CallerRecordInput[],
): Promise<PutCallersResult> {
  const { id } = await call(customerRoutes.startCallerImport, { params: { tenant } });
  const params = { tenant, id };
  let parts = 0;
  let isCommitting = false;
  try {
    for (const items of partsOf(changes)) {
      await call(customerRoutes.putCallerImportPart, {
        params: { ...params, part: ++parts },
        body: { items },
      });
    }
    isCommitting = true;
    return await commit(call, params, parts);
  } catch (error) {
    // A commit whose answer was lost may have gone through. Cancelling settles it one way or the other.
    const status = await call(customerRoutes.cancelCallerImport, { params }).catch(() => undefined);
    if (status?.state === 'saved') return status.counts;
    throw new ImportFailed(error, isCommitting && !status ? OUTCOME_UNKNOWN : NOTHING_SAVED);
  }
}

/** Saves any number of checked records, all or none. A field that is undefined stays as it is, and null clears it. */
export function saveCallers(
  call: CallRoute,
  tenant: string,
  items: CallerRecordInput[],
): Promise<PutCallersResult> {
  if (items.length > 1) return importCallers(call, tenant, items);
  return call(customerRoutes.patchCallers, { params: { tenant }, body: { items } });
}
