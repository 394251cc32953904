import { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import type { Node, Pair, ParsedNode } from 'yaml';
import type { FieldPath, Problem } from '../document/problem';
import { isRecord, listOf } from '../values/parsed';
import type { Position, Source, SourceDocument } from './source';
import { describeSyntaxError, commonMistakesIn } from './syntax-errors';

const MAX_DEPTH = 200;

/** Reads YAML, and so JSON. A list at the top is a list of documents. */
export function readYaml(text: string, maxAliasedBytes: number): Source {
  const lineCounter = new LineCounter();
  const positionOf = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: col };
  };
  const problems: Problem[] = [];
  const documents: SourceDocument[] = [];
  const report = (offset: number, message: string): void => {
    const position = positionOf(offset);
    // One slip sets off several errors on its line.
    if (problems.at(-1)?.line !== position.line) problems.push({ path: '', message, ...position });
  };
  const converter = new Converter(report, maxAliasedBytes);

  // The parser's own search for duplicate keys takes quadratic time.
  const all = parseAllDocuments(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const slips = all.some(({ errors }) => errors.length > 0) ? commonMistakesIn(text) : [];
  if (slips.length > 0) return { documents, problems: slips };
  for (const parsed of all) {
    const errors = [...parsed.errors, ...parsed.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
    for (const error of errors) report(error.pos[0], describeSyntaxError(error));
    const { contents } = parsed;
    if (errors.length > 0 || !contents || (isScalar(contents) && contents.value === null)) continue;
    for (const root of isSeq(contents) ? contents.items : [contents]) {
      const value = converter.convert(root, 0);
      if (converter.gaveUp) return { documents: [], problems };
      documents.push({ value, locate: (path) => positionOf(converter.offsetOf(root, path)) });
    }
  }
  return { documents, problems };
}

/** Turns nodes into plain data in linear time, keeping each scalar as it was typed. */
class Converter {
  gaveUp = false;
  /** Roughly the bytes that the data would take with every alias written out. */
  private size = 0;
  private readonly anchors = new Map<string, { value: unknown; size: number }>();
  private readonly pairs = new Map<Node, Map<string, Pair<ParsedNode, ParsedNode | null>>>();

  constructor(
    private readonly report: (offset: number, message: string) => void,
    private aliasAllowance: number,
  ) {}

  convert(node: ParsedNode | null, depth: number): unknown {
    if (!node || this.gaveUp) return null;
    if (depth > MAX_DEPTH) return this.giveUp(node, 'The file is nested far deeper than a quota document.');
    const before = this.size;
    this.size += 1 + (isScalar(node) ? node.source.length : 0);
    const value = this.valueOf(node, depth + 1);
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - before });
    return value;
  }

  offsetOf(root: ParsedNode, path: FieldPath): number {
    let node: ParsedNode | null | undefined = root;
    let offset = root.range[0];
    for (const step of path) {
      const pair: Pair<ParsedNode, ParsedNode | null> | undefined = node
        ? this.pairs.get(node)?.get(String(step))
        : undefined;
      node = isSeq<ParsedNode>(node) ? node.items[Number(step)] : pair?.value;
      offset = (pair?.key ?? node)?.range[0] ?? offset;
    }
    return offset;
  }

  private valueOf(node: ParsedNode, depth: number): unknown {
    if (isAlias(node)) return this.expand(node, node.source);
    if (isSeq(node)) return node.items.map((item) => this.convert(item, depth));
    if (isMap(node)) return this.mappingOf(node, node.items, depth);
    // 007, 1e5 and 12345678901234567890 are callers' names, which a number would not give back.
    return node.value === null || JSON.stringify(node.value) === node.source ? node.value : node.source;
  }

  private expand(node: ParsedNode, name: string): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor)
      return this.giveUp(node, 'No &anchor above has this name. Quote a value that starts with *.');
    this.size += anchor.size;
    this.aliasAllowance -= anchor.size;
    if (this.aliasAllowance >= 0) return anchor.value;
    return this.giveUp(node, 'The aliases expand to more than a document may hold. Use fewer of them.');
  }

  private mappingOf(node: Node, items: Pair<ParsedNode, ParsedNode | null>[], depth: number): unknown {
    const pairs = new Map<string, Pair<ParsedNode, ParsedNode | null>>();
    const merged: unknown[] = [];
    const entries: [string, unknown][] = [];
    for (const pair of items) {
      const key = this.convert(pair.key, depth);
      const value = this.convert(pair.value, depth);
      if (this.gaveUp) return null;
      const name = String(key);
      if (typeof key === 'object') {
        this.report(pair.key.range[0], 'A field needs a plain name. Quote a value that starts with {.');
      } else if (pairs.has(name)) {
        this.report(
          pair.key.range[0],
          'Duplicate field: it is given twice. Keep one, or start a new entry with "- ".',
        );
      } else if (name === '<<' && listOf(value).every(isRecord)) merged.push(value);
      else entries.push([name, value]);
      pairs.set(name, pair);
    }
    this.pairs.set(node, pairs);
    // In a YAML merge the mapping's own fields win, and then the earlier source.
    const inherited = merged
      .flat()
      .reverse()
      .flatMap((source) => Object.entries(source as object));
    return Object.fromEntries([...inherited, ...entries]);
  }

  private giveUp(node: ParsedNode, message: string): null {
    this.report(node.range[0], message);
    this.gaveUp = true;
    return null;
  }
}
