import { resolveDocument } from '../document/resolve';
import type { QuotaDocument } from '../document/schema';
import { isRecord } from '../values/parsed';

/** JSON with its keys in order, since a database hands them back in its own. */
export function canonicalJson(value: unknown): string | undefined {
  return JSON.stringify(value, (_key, item: unknown) =>
    isRecord(item)
      ? Object.fromEntries(Object.entries(item).sort(([one], [other]) => (one < other ? -1 : 1)))
      : item,
  );
}

export function same(one: unknown, other: unknown): boolean {
  return one === other || canonicalJson(one) === canonicalJson(other);
}

/** Whether two documents mean the same: `60/min` is `60 per minute`, and a default may be written out. */
export function sameDocument(one: QuotaDocument, other: QuotaDocument): boolean {
  return same(resolveDocument(one), resolveDocument(other));
}
