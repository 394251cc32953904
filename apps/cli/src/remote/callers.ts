import {
  callerRecordInputSchema,
  customerRoutes,
  MAX_CSV_BYTES,
  PartlySaved,
  readCallersCsv,
  recordCallerSchema,
  saveCallers,
  type CallerRecordInput,
} from '@weir/contracts';
import { formatCaller } from '@weir/policy';
import { readBounded, UserError } from '@weir/runtime';
import { checked } from './checked';
import { connect, type RemoteOptions } from './connect';
import { failure, moment, note, print, table } from './output';

interface ListOptions extends RemoteOptions {
  search?: string;
  plan?: string;
  account?: string;
}

interface SetOptions extends RemoteOptions {
  plan?: string;
  account?: string;
  until?: string;
}

function recordTable(records: readonly CallerRecordInput[]): string[] {
  const rows = records.map(({ caller, plan = null, account = null, until = null }) => [
    formatCaller(caller),
    plan,
    account,
    moment(until),
  ]);
  return table(['CALLER', 'PLAN', 'ACCOUNT', 'UNTIL'], rows);
}

export async function listCallers(options: ListOptions): Promise<void> {
  const { client, tenant } = await connect(options);
  const search = recordCallerSchema.safeParse(options.search).data ?? options.search;
  const query = { plan: options.plan, account: options.account };
  const records = await client.list(customerRoutes.searchCallers, {
    params: { tenant },
    query,
    body: { search },
  });
  print(options, records, recordTable(records));
}

export async function setCaller(caller: string, options: SetOptions): Promise<void> {
  const [plan, account, until] = [options.plan, options.account, options.until].map((value) =>
    value === '' ? null : value,
  );
  if ([plan, account, until].every((value) => value === undefined)) {
    throw failure('Say what to set: --plan, --account or --until.');
  }
  const change = checked(callerRecordInputSchema, { caller, plan, account, until });
  const { client, tenant } = await connect(options);
  const { records } = await saveCallers(client.call, tenant, [change]);
  print(options, records[0], recordTable(records));
}

export async function deleteCallers(typed: readonly string[], options: RemoteOptions): Promise<void> {
  const callers = typed.map((caller) => checked(recordCallerSchema, caller));
  const { client, tenant } = await connect(options);
  const result = await client.call(customerRoutes.deleteCallers, { params: { tenant }, body: { callers } });
  print(options, result, [`Deleted ${result.deleted} of ${callers.length}`]);
}

export async function importCallers(file: string, options: RemoteOptions): Promise<void> {
  const { items, problems, ignoredColumns } = readCallersCsv(await readBounded(file, MAX_CSV_BYTES));
  if (problems.length > 0) {
    const lines = problems.map(({ row, message }) => `${file}${row ? `, row ${row}` : ''}: ${message}`);
    throw failure(...lines, 'Nothing was imported.');
  }
  if (ignoredColumns.length > 0) note(`Columns that are not read: ${ignoredColumns.join(', ')}`);

  const { client, tenant } = await connect(options);
  const { counts } = await saveCallers(client.call, tenant, items).catch((error: unknown) => {
    throw error instanceof PartlySaved ? new UserError(error.message) : error;
  });
  print(options, counts, [
    `${counts.created} created, ${counts.updated} updated, ${counts.unchanged} unchanged`,
  ]);
}
