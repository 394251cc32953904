import { blockCallerSchema, storableText, type PageQuery } from '@weir/contracts';
import { asFingerprint } from '@weir/policy';
import { escapeLike } from '../database/like';
import { readCursor } from '../http/paging';

export type SearchQuery = PageQuery & { search?: string };

interface CallerFilter {
  caller: { gt?: string };
  OR?: { caller: string | { contains?: string; mode: 'insensitive' } }[];
}

/** Matches callers whose name contains the search, and the caller that it names: in any spelling, or as a bare key. */
export function callerFilter({ cursor, search }: SearchQuery): CallerFilter {
  const caller = { gt: readCursor(cursor, storableText(1000)) };
  if (!search) return { caller };
  const named = blockCallerSchema.safeParse(search).data ?? `apiKey:${asFingerprint(search)}`;
  // A shortened fingerprint ends in an ellipsis.
  const contains = escapeLike(search.replace(/…$/, ''));
  return { caller, OR: [{ caller: named }, { caller: { contains, mode: 'insensitive' } }] };
}
