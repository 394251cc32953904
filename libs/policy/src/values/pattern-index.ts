import type { PathPattern } from '../matching';

/** A key that is equal for patterns that match the same paths, whatever their parameters are named. */
export function shapeOf({ segments, rest }: PathPattern): string {
  return JSON.stringify([segments.map((segment) => ('literal' in segment ? segment.literal : null)), rest]);
}

/** A trie of path patterns, to find those that cover or overlap another. It keeps one item for each shape. */
export class PatternIndex<Item extends object> {
  /** A parameter's child is under `undefined`. */
  private readonly children = new Map<string | undefined, PatternIndex<Item>>();
  private exact: Item | undefined;
  private wildcard: Item | undefined;

  add(pattern: PathPattern, item: Item, depth = 0): void {
    const segment = pattern.segments[depth];
    if (segment) {
      const key = 'literal' in segment ? segment.literal : undefined;
      const child = this.children.get(key) ?? new PatternIndex<Item>();
      this.children.set(key, child);
      child.add(pattern, item, depth + 1);
    } else if (pattern.rest) this.wildcard = item;
    else this.exact = item;
  }

  /** The items whose pattern takes every path that `pattern` takes. */
  covering(pattern: PathPattern, depth = 0, found: Item[] = []): Item[] {
    if (this.wildcard) found.push(this.wildcard);
    const segment = pattern.segments[depth];
    if (!segment) {
      if (!pattern.rest && this.exact) found.push(this.exact);
      return found;
    }
    const keys = 'literal' in segment ? [segment.literal, undefined] : [undefined];
    for (const key of keys) this.children.get(key)?.covering(pattern, depth + 1, found);
    return found;
  }

  /** The items whose pattern shares a path with `pattern`. */
  overlapping(pattern: PathPattern, depth = 0, found: Item[] = []): Item[] {
    if (this.wildcard) found.push(this.wildcard);
    const segment = pattern.segments[depth];
    if (!segment && this.exact) found.push(this.exact);
    if (!segment && !pattern.rest) return found;
    const keys = segment && 'literal' in segment ? [segment.literal, undefined] : this.children.keys();
    for (const key of keys) this.children.get(key)?.overlapping(pattern, depth + 1, found);
    return found;
  }
}
