import { BLOCK_KINDS, blockInputSchema, customerRoutes, NEEDS_CONFIRMATION } from '@weir/contracts';
import { formatCaller, parseDuration } from '@weir/policy';
import { callerNamed, checked } from './checked';
import { ControlPlaneError } from './client';
import { connect, type RemoteOptions } from './connect';
import { printOnceDelivered } from './delivery';
import { failure, formatTime, print, table } from './output';

interface BlockOptions extends RemoteOptions {
  reason: string;
  for?: string;
  until?: string;
  force?: boolean;
}

function endOf(options: BlockOptions): string {
  if (options.until !== undefined) return options.until;
  if (options.for === undefined) throw failure('Say when the block ends: --for 1h, or --until and a time.');
  const duration = parseDuration(options.for);
  if (duration.problem !== undefined) throw failure(`--for: ${duration.problem}`);
  const end = new Date(Date.now() + duration.value).toJSON() as string | null;
  if (end === null) throw failure('--for: is too long.');
  return end;
}

export async function block(typed: string, options: BlockOptions): Promise<void> {
  const until = endOf(options);
  const { client, tenant } = await connect(options);
  const caller = await callerNamed({ client, tenant }, typed, BLOCK_KINDS);
  const body = checked(blockInputSchema, {
    caller,
    reason: options.reason,
    until,
    askIfRisky: !options.force,
  });
  const made = await client
    .call(customerRoutes.block, { params: { tenant }, body })
    .catch((error: unknown) => {
      const asks = error instanceof ControlPlaneError && error.code === NEEDS_CONFIRMATION;
      throw asks ? failure(error.message, 'Nothing was changed. Add --force if you mean it.') : error;
    });
  await printOnceDelivered({ client, tenant }, options, made, [
    `Blocked ${formatCaller(made.caller)} in ${tenant} until ${formatTime(made.until)}`,
  ]);
}

export async function unblock(typed: string, options: RemoteOptions): Promise<void> {
  const { client, tenant } = await connect(options);
  const caller = await callerNamed({ client, tenant }, typed, BLOCK_KINDS);
  await client.call(customerRoutes.unblock, { params: { tenant, caller } });
  const coveredBy = await client.list(customerRoutes.listBlocks, {
    params: { tenant },
    query: { covering: caller },
  });
  const name = `${formatCaller(caller)} in ${tenant}`;
  await printOnceDelivered({ client, tenant }, options, { caller, coveredBy }, [
    coveredBy.length === 0 ? `Unblocked ${name}` : `Lifted the block of ${name}, but it stays blocked:`,
    ...coveredBy.map((other) => `${formatCaller(other.caller)} covers it until ${formatTime(other.until)}`),
  ]);
}

export async function listBlocks(options: RemoteOptions): Promise<void> {
  const { client, tenant } = await connect(options);
  const blocks = await client.list(customerRoutes.listBlocks, { params: { tenant }, query: {} });
  const rows = blocks.map(({ caller, until, createdBy, reason }) => [
    formatCaller(caller),
    formatTime(until),
    createdBy,
    reason,
  ]);
  print(options, blocks, table(['CALLER', 'UNTIL', 'BY', 'REASON'], rows));
}
