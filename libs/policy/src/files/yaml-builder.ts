import { EVENT_ID, getScalarValue, SCALAR_STYLE } from 'js-yaml';
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from 'js-yaml';
import type { FieldPath } from '../document/problem';
import { tooManyValues } from '../document/size';
import { isRecord, listOf } from '../values/parsed';

export interface YamlLimits {
  /** The most text that aliases may repeat. */
  maxAliasedBytes: number;
  /** The most values, each counted as often as aliases repeat it. */
  maxValues: number;
}

/** A value, and where in the text it begins. */
interface YamlNode {
  value: unknown;
  offset: number;
}

/** Ends the reading of a file. The reason has been reported. */
export class ReadingStopped extends Error {}

/**
 * Builds plain data from a parser's events in linear time. Unlike the parser's own loader, it keeps each scalar as
 * it was typed, remembers where each value stands, and bounds what aliases expand to.
 */
export class YamlBuilder {
  private next = 0;
  /** Of the latest node. An empty value has no offset of its own, and takes this one. */
  private offset = 0;
  /** The size that the data would have with every alias written out. */
  private bytes = 0;
  private values = 0;
  private aliasedBytes = 0;
  private readonly anchors = new Map<string, { value: unknown; bytes: number; values: number }>();
  /** For each list and mapping, where its entries begin. */
  private readonly offsets = new Map<unknown, number[] | Map<string, number>>();

  constructor(
    private readonly text: string,
    private readonly events: Event[],
    private readonly limits: YamlLimits,
    private readonly report: (offset: number, message: string) => void,
  ) {}

  /** The documents that are not empty. Each entry of a list at the top is a document. */
  documents(): YamlNode[] {
    const roots: YamlNode[] = [];
    while (this.next < this.events.length) {
      this.next++;
      while (this.hasEntry()) roots.push(this.readNode());
    }
    // Callers keep the builder in order to locate problems, and the events are most of its memory.
    this.events.length = 0;
    return roots.flatMap((root) => {
      if (!Array.isArray(root.value)) return root.value === null ? [] : root;
      return root.value.map((value: unknown, index) => ({ value, offset: this.offsetOf(root, [index]) }));
    });
  }

  /** Where `path` leads, or as far along it as the text goes. Through an alias, it leads into the anchor. */
  offsetOf({ value, offset }: YamlNode, path: FieldPath): number {
    for (const step of path) {
      const entries = this.offsets.get(value);
      const found = Array.isArray(entries) ? entries[Number(step)] : entries?.get(String(step));
      if (found === undefined) break;
      offset = found;
      value = (value as Record<PropertyKey, unknown>)[step];
    }
    return offset;
  }

  /** Whether the open document, list or mapping goes on. If not, it steps past its end. */
  private hasEntry(): boolean {
    if (this.events[this.next]!.type !== EVENT_ID.POP) return true;
    this.next++;
    return false;
  }

  private readNode(): YamlNode {
    const event = this.events[this.next++] as AliasEvent | MappingEvent | ScalarEvent | SequenceEvent;
    const anchor = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    const start =
      'start' in event ? event.start : 'valueStart' in event ? event.valueStart : event.anchorStart;
    const offset = (this.offset = start < 0 ? this.offset : start);
    if (event.type === EVENT_ID.ALIAS) return { value: this.expand(anchor!), offset };

    if (event.tagStart >= 0 && !this.text.startsWith('!!', event.tagStart)) {
      this.stop('Syntax error. A value that starts with ! must be in quotes.');
    }
    const { bytes, values } = this;
    this.bytes++;
    // A field's name is taken off the count once it is read, so the count may run one ahead.
    if (this.values++ > this.limits.maxValues) this.stop(tooManyValues(this.limits.maxValues));
    let value: unknown;
    if (event.type === EVENT_ID.SCALAR) value = this.readScalar(event);
    else value = event.type === EVENT_ID.SEQUENCE ? this.readList() : this.readMapping();
    if (anchor) this.anchors.set(anchor, { value, bytes: this.bytes - bytes, values: this.values - values });
    return { value, offset };
  }

  private readScalar(event: ScalarEvent): unknown {
    const typed = getScalarValue(this.text, event);
    this.bytes += typed.length;
    if (event.style !== SCALAR_STYLE.PLAIN || this.text.slice(event.tagStart, event.tagEnd) === '!!str')
      return typed;
    if (/^(|~|null|Null|NULL)$/.test(typed)) return null;
    if (typed === 'true' || typed === 'false') return typed === 'true';
    // 007, 1e5 and 12345678901234567890 are callers' names, which a number would not give back.
    const number = Number(typed);
    return Number.isFinite(number) && String(number) === typed ? number : typed;
  }

  private readList(): unknown[] {
    const list: unknown[] = [];
    const offsets: number[] = [];
    while (this.hasEntry()) {
      const { value, offset } = this.readNode();
      list.push(value);
      offsets.push(offset);
    }
    if (list.length > 0) this.offsets.set(list, offsets);
    return list;
  }

  private readMapping(): object {
    const offsets = new Map<string, number>();
    const entries: [string, unknown][] = [];
    let merged: object[] = [];
    while (this.hasEntry()) {
      const { value: key, offset } = this.readNode();
      this.values--;
      const { value } = this.readNode();
      if (typeof key !== 'string' && typeof key !== 'number' && typeof key !== 'boolean') {
        this.report(offset, 'A field needs a plain name. Quote a value that starts with {.');
        continue;
      }
      const name = String(key);
      const sources = name === '<<' ? listOf(value) : undefined;
      if (offsets.has(name)) {
        this.report(offset, 'Duplicate field: it is given twice. Keep one, or start a new entry with "- ".');
      } else if (sources?.every(isRecord)) merged = sources;
      else entries.push([name, value]);
      offsets.set(name, offset);
    }
    // In a YAML merge the mapping's own fields win, and then the earlier source.
    const inherited = merged.toReversed().flatMap((source) => Object.entries(source));
    // A merge copies its fields, so each level of nested merges counts them again.
    this.countRepeated(0, inherited.length);
    const mapping = Object.fromEntries([...inherited, ...entries]) as object;
    if (offsets.size > 0) this.offsets.set(mapping, offsets);
    return mapping;
  }

  private expand(name: string): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor) this.stop('No &anchor above has this name. Quote a value that starts with *.');
    this.countRepeated(anchor.bytes, anchor.values);
    return anchor.value;
  }

  private countRepeated(bytes: number, values: number): void {
    this.bytes += bytes;
    this.aliasedBytes += bytes;
    this.values += values;
    if (
      values > 0 &&
      (this.aliasedBytes > this.limits.maxAliasedBytes || this.values > this.limits.maxValues)
    ) {
      this.stop('The aliases expand to more than a document may hold. Use fewer of them.');
    }
  }

  private stop(message: string): never {
    this.report(this.offset, message);
    throw new ReadingStopped();
  }
}
