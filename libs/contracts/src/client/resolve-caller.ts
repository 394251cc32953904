import { readCaller, type CallerKind } from '@weir/policy';
import { lookUpRoutes } from '../usage/look-up';
import type { CallRoute } from './list-all';

type Resolved = { name: string; problem?: undefined } | { name?: undefined; problem: string };

/** A typed caller's name. A key is hashed here, and a shortened fingerprint completed if it fits one known caller. */
export async function resolveCaller(
  call: CallRoute,
  tenant: string,
  typed: string,
  kinds?: readonly CallerKind[],
): Promise<Resolved> {
  const read = readCaller(typed, { kinds });
  if (!read.isShortened) return read;
  const { items } = await call(lookUpRoutes.findCallers, { params: { tenant }, body: { text: read.name } });
  if (items.length === 1) return { name: items[0]!.caller };
  const fits = items.length === 0 ? 'no known caller' : 'several callers';
  return { problem: `has a shortened fingerprint that fits ${fits}. Give all 64 digits, or the key itself` };
}
