import { prefixOf, type IpAddress, type AddressRange } from './address';

interface Level<Value> {
  prefixLength: number;
  values: Map<IpAddress, Value>;
}

const always = (): boolean => true;

/** Values by address range. A look-up costs one probe for each prefix length in use, however many ranges. */
export class RangeMap<Value> {
  private readonly ipv4: Level<Value>[] = [];
  private readonly ipv6: Level<Value>[] = [];

  get isEmpty(): boolean {
    return this.ipv4.length === 0 && this.ipv6.length === 0;
  }

  get(range: AddressRange): Value | undefined {
    return this.levelOf(range)?.values.get(prefixOf(range.base, range.prefixLength));
  }

  set(range: AddressRange, value: Value): void {
    let level = this.levelOf(range);
    if (!level) {
      level = { prefixLength: range.prefixLength, values: new Map() };
      this.levelsFor(range.base).push(level);
    }
    level.values.set(prefixOf(range.base, range.prefixLength), value);
  }

  delete(range: AddressRange): void {
    const level = this.levelOf(range);
    level?.values.delete(prefixOf(range.base, range.prefixLength));
    const levels = this.levelsFor(range.base);
    if (level?.values.size === 0) levels.splice(levels.indexOf(level), 1);
  }

  /** Whether the address, or its whole network of `networkLength` bits, lies in a range whose value `counts`. */
  covers(
    address: IpAddress | undefined,
    counts: (value: Value) => boolean = always,
    networkLength: number = 128,
  ): boolean {
    if (address === undefined) return false;
    for (const { prefixLength, values } of this.levelsFor(address)) {
      if (prefixLength > networkLength) continue;
      const value = values.get(prefixOf(address, prefixLength));
      if (value !== undefined && counts(value)) return true;
    }
    return false;
  }

  private levelsFor(address: IpAddress): Level<Value>[] {
    return typeof address === 'number' ? this.ipv4 : this.ipv6;
  }

  private levelOf({ base, prefixLength }: AddressRange): Level<Value> | undefined {
    return this.levelsFor(base).find((level) => level.prefixLength === prefixLength);
  }
}

export type RangeSet = RangeMap<true>;

/** Leaves out what didn't parse: documents and settings have been validated before. */
export function rangeSetOf(ranges: readonly (AddressRange | undefined)[]): RangeSet {
  const set: RangeSet = new RangeMap();
  for (const range of ranges) if (range) set.set(range, true);
  return set;
}
