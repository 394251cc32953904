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

/** Whether two JSON values are equal. The order of keys doesn't matter, and an undefined field is an absent one. */
export function same(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((item, index) => same(item, other[index]));
  }
  if (!isRecord(one) || !isRecord(other)) return false;
  const keysOf = (record: typeof one): string[] =>
    Object.keys(record).filter((key) => record[key] !== undefined);
  const keys = keysOf(one);
  return keys.length === keysOf(other).length && keys.every((key) => same(one[key], other[key]));
}

/** Whether two documents mean the same: `60/min` is `60 per minute`, and a default may be written out. */
export function sameDocument(one: QuotaDocument, other: QuotaDocument): boolean {
  return same(resolveDocument(one), resolveDocument(other));
}
