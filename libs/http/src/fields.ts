import type { HeaderList } from './answer';

/** Header lines as they are sent: each is `Name: value` and a CRLF, in latin1, a character to a byte. */
export type HeaderLines = string;

const SEPARATOR_LENGTH = ': '.length;

/** The header lines of one message, in the order and spelling in which they came. */
export class Fields {
  constructor(
    /** In lower case. */
    readonly names: readonly string[],
    /** Holds the lines, in the one form of `HeaderLines`. */
    private readonly text: string,
    /** Where each line starts in `text`, and then where the last one ends. */
    private readonly offsets: readonly number[],
  ) {}

  /** The names and values must be valid. */
  static of(list: Readonly<HeaderList>): Fields {
    const names: string[] = [];
    const offsets = [0];
    let text = '';
    for (let at = 0; at < list.length; at += 2) {
      names.push(list[at]!.toLowerCase());
      text += `${list[at]}: ${list[at + 1]}\r\n`;
      offsets.push(text.length);
    }
    return new Fields(names, text, offsets);
  }

  /** By lower-case name. Repeated lines are joined, where Node's own `headers` would drop some. */
  get(name: string): string | undefined {
    const { names } = this;
    let joined: string | undefined;
    for (let index = 0; index < names.length; index++) {
      const own = names[index]!;
      if (own.length !== name.length || own !== name) continue;
      joined = joined === undefined ? this.valueAt(index) : `${joined}, ${this.valueAt(index)}`;
    }
    return joined;
  }

  /** The name as it was sent. */
  spellingAt(index: number): string {
    const start = this.offsets[index]!;
    return this.text.slice(start, start + this.names[index]!.length);
  }

  valueAt(index: number): string {
    const start = this.offsets[index]! + this.names[index]!.length + SEPARATOR_LENGTH;
    return this.text.slice(start, this.offsets[index + 1]! - 2);
  }

  toList(): HeaderList {
    return this.names.flatMap((_, index) => [this.spellingAt(index), this.valueAt(index)]);
  }

  /** The lines for the next hop. `edit` keeps a line with true, drops it with false, or gives it another value. */
  toLines(edit: (name: string, index: number) => boolean | string): HeaderLines {
    const { names, text, offsets } = this;
    let lines = '';
    // Neighbours that are kept go as one piece: joining strings is much of what a request costs.
    let keptFrom = 0;
    for (let index = 0; index < names.length; index++) {
      const edited = edit(names[index]!, index);
      if (edited === true) continue;
      if (keptFrom < index) lines += text.slice(offsets[keptFrom], offsets[index]);
      if (edited !== false) lines += `${this.spellingAt(index)}: ${edited}\r\n`;
      keptFrom = index + 1;
    }
    return keptFrom < names.length ? lines + text.slice(offsets[keptFrom], offsets[names.length]) : lines;
  }
}
