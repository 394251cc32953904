import { awaitDelivery, type DeliverySubject } from '@weir/contracts';
import type { Client } from './client';
import { note, print, type OutputOptions } from './output';

/** Prints the result of a change once the nodes have it. If they don't soon, `lines` would be untrue, and it says so instead. */
export async function printOnceDelivered(
  { client, ...subject }: DeliverySubject & { client: Client },
  options: OutputOptions,
  result: unknown,
  lines: readonly string[],
): Promise<void> {
  const problem = await awaitDelivery(client.call, subject);
  print(options, result, problem ? ['Saved, but not yet in force'] : lines);
  if (problem) note(`warning: ${problem}`);
}
