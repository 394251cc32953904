import type { HeaderList } from './answer';

/** The header lines of one message, in the order and spelling in which they came. */
export class Fields {
  constructor(
    readonly list: Readonly<HeaderList>,
    /** In lower case: `names[i]` belongs to `list[2 * i]`. */
    readonly names: readonly string[] = list.flatMap((name, at) => (at % 2 ? [] : name.toLowerCase())),
  ) {}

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
