/**
 * Appends to a list, or replaces an empty one. V8 gives an empty array room for 17 items at the first `push`,
 * and most lists of a request hold one.
 */
export function appended<Item>(list: Item[], item: Item): Item[] {
  if (list.length === 0) return [item];
  list.push(item);
  return list;
}

/** The first and the last value that is not empty. */
export function firstAndLast(values: readonly string[]): string[] {
  const filled = values.filter((value) => value !== '');
  return filled.length > 2 ? [...filled.slice(0, 1), ...filled.slice(-1)] : filled;
}
