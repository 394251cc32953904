// The diff has a table for each level of a document, typed by that level's fields. A field that is added to the schema
// is a compile error until its table says how a change of it reads.
import { same } from './same';

/** How one field changed, in words. Undefined if it didn't. */
export type FieldComparison<Owner> = (before: Owner, after: Owner) => string | undefined;

/** "old → new". Values are compared, and not their words, so a header named "none" differs from no header. */
export function replacement<Owner, Value>(
  read: (owner: Owner) => Value,
  describe: (value: Value) => string = String,
): FieldComparison<Owner> {
  return (before, after) => {
    const [old, next] = [read(before), read(after)];
    return same(old, next) ? undefined : `${describe(old)} → ${describe(next)}`;
  };
}

/**
 * "adds a; removes b", for a list whose order has no meaning. It names every item, since a reviewer must see all that
 * a change brings. Where `read` gives no list, the field takes everything, and reads as `everything`.
 */
export function setChange<Owner>(
  read: (owner: Owner) => readonly string[] | undefined,
  everything = '(any)',
): FieldComparison<Owner> {
  return (before, after) => {
    const [old, next] = [read(before), read(after)];
    if (old === next) return undefined;
    const added = next ? without(next, old ?? []) : [everything];
    const removed = old ? without(old, next ?? []) : [everything];
    return joined([prefixed('adds', added.join(', ')), prefixed('removes', removed.join(', '))]);
  };
}

export function labelled<Owner>(label: string, compare: FieldComparison<Owner>): FieldComparison<Owner> {
  return (before, after) => prefixed(label, compare(before, after));
}

export function prefixed(prefix: string, text: string | undefined): string | undefined {
  return text ? `${prefix} ${text}` : undefined;
}

export function joined(parts: (string | false | undefined)[]): string | undefined {
  return parts.filter(Boolean).join('; ') || undefined;
}

export function without(items: readonly string[], unwanted: readonly string[]): string[] {
  const excluded = new Set(unwanted);
  return items.filter((item) => !excluded.has(item));
}

/** Whether the items that both lists have stand in a different order. */
export function isReordered(before: readonly string[], after: readonly string[]): boolean {
  const [inBefore, inAfter] = [new Set(before), new Set(after)];
  const kept = after.filter((item) => inBefore.has(item));
  return before.filter((item) => inAfter.has(item)).some((item, index) => item !== kept[index]);
}
