import type { HeaderList } from './answer';

/** The header lines of one message, in the order and spelling in which they came. */
export class Fields {
  /** In lower case: `names[i]` belongs to `list[2 * i]`. */
  readonly names: string[] = [];

  constructor(readonly list: Readonly<HeaderList>) {
    for (let at = 0; at < list.length; at += 2) this.names.push(list[at]!.toLowerCase());
  }

  /** By lower-case name. Repeated lines are joined, where Node's own `headers` would drop some. */
  get(name: string): string | undefined {
    let joined: string | undefined;
    for (let index = 0; index < this.names.length; index++) {
      if (this.names[index] !== name) continue;
      const value = this.list[2 * index + 1]!;
      joined = joined === undefined ? value : `${joined}, ${value}`;
    }
    return joined;
  }
}
