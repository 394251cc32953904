import { formatRange, parseAddress, subscriberOf, type IpAddress } from './address';
import { combinedName, readableValue, typedValue } from './caller-names';
import { countedPath } from './conceal-path';
import {
  countedHost,
  credentialSpellings,
  hasSpellings,
  hostWithPort,
  isHostHeader,
} from './header-spellings';
import { fingerprint, type Digest } from './secrets';
import { unsliced } from './text';

export interface Caller {
  readonly name: string;
  /** For a caller by address: the whole address, of which the name may keep only the /64. */
  readonly address: IpAddress | undefined;
  /** The limiter's to keep: see its `CounterHint`. */
  counterPlace: number;
  /** The traffic sample's to keep: its `rankOf` the name, or -1. */
  rank: number;
  /** For a header value with several spellings: their names by fingerprint, the one that was sent first. */
  readonly aliases?: readonly string[];
  /** For credentials: this caller under the name of each usual spelling, the canonical one first. */
  readonly spellings?: readonly Caller[];
}

/** Room for 100,000 keys and as many addresses. */
const MAX_BYTES = 48 * 2 ** 20;
const ENTRY_BYTES = 146;
const MAP_BYTES = 250;

export function callerNamed(name: string, address?: IpAddress): Caller {
  return { name, address, counterPlace: 0, rank: -1 };
}

/** Not a spread: V8 would give each copy a hidden class of its own. */
export function callerWithAliases(name: string, aliases: readonly string[]): Caller {
  return { name, address: undefined, counterPlace: 0, rank: -1, aliases };
}

/**
 * Callers by the raw values that requests hold, so that a repeat costs no parsing, hashing or string building.
 * At its size limit it is cleared whole, so that a hit needs none of an LRU's bookkeeping.
 */
export class CallerCache {
  private readonly addresses = new Map<string, Caller>();
  private readonly readable = new Map<string, Map<string, Caller>>();
  private readonly secret = new Map<string, Map<string, Caller>>();
  private readonly spelled = new Map<string, Map<string, Caller>>();
  private readonly combinations = new Map<Caller, Map<Caller, Caller>>();
  private bytes = 0;

  constructor(
    private readonly digest?: Digest,
    private readonly maxBytes: number = MAX_BYTES,
  ) {}

  byAddress(written: string): Caller | undefined {
    const known = this.addresses.get(written);
    if (known) return known;
    const address = parseAddress(written);
    if (address === undefined) return undefined;
    const caller = callerNamed(unsliced(`ip:${formatRange(subscriberOf(address))}`), address);
    this.reserve(ENTRY_BYTES + written.length + caller.name.length);
    this.addresses.set(unsliced(written), caller);
    return caller;
  }

  /** `prefix` begins the caller's name, as in `user:`. */
  byValue(prefix: string, value: string, isSecret: boolean): Caller {
    const tables = isSecret ? this.secret : this.readable;
    const known = tables.get(prefix)?.get(value);
    if (known) return known;

    // A fingerprint is no view of the request, and `join` makes one string of its parts.
    const caller = callerNamed(
      isSecret
        ? [prefix, fingerprint(value, this.digest)].join('')
        : unsliced(prefix + readableValue(value, this.digest)),
    );
    this.reserve(ENTRY_BYTES + 2 * value.length + caller.name.length);
    this.tableIn(tables, prefix).set(unsliced(value), caller);
    return caller;
  }

  /** Like `byValue`, but all spellings of a header's value get one name. */
  byHeader(prefix: string, header: string, value: string, isSecret: boolean): Caller {
    if (!hasSpellings(header, value)) return this.byValue(prefix, value, isSecret);
    const table = `${header} ${isSecret} ${prefix}`;
    const known = this.spelled.get(table)?.get(value);
    if (known) return known;

    const isHost = isHostHeader(header);
    const spellings = isHost ? [countedHost(value), hostWithPort(value)] : credentialSpellings(value);
    const nameOf = (spelling: string): string => unsliced(prefix + fingerprint(spelling, this.digest));
    const names = spellings.map(nameOf);
    const aliases = [...new Set([names[spellings.indexOf(value)] ?? nameOf(value), ...names])];
    const callerOf = (name: string): Caller => callerWithAliases(name, aliases);
    const caller = isHost
      ? callerOf(this.byValue(prefix, spellings[0]!, isSecret).name)
      : { ...callerOf(names[0]!), spellings: names.map(callerOf) };
    this.reserve(2 * value.length + (1 + aliases.length) * (ENTRY_BYTES + names[0]!.length));
    this.tableIn(this.spelled, table).set(unsliced(value), caller);
    return caller;
  }

  /** Takes a normalised path. */
  byPath(path: string): Caller {
    const known = this.readable.get('path:')?.get(path);
    if (known) return known;
    const caller = callerNamed(unsliced(`path:${typedValue(countedPath(path), false)}`));
    this.reserve(ENTRY_BYTES + 2 * path.length + caller.name.length);
    this.tableIn(this.readable, 'path:').set(unsliced(path), caller);
    return caller;
  }

  /** Appends a part to a caller, which may be a combination itself. */
  combine(start: Caller, part: Caller): Caller {
    const known = this.combinations.get(start)?.get(part);
    if (known) return known;
    const caller = callerNamed(combinedName(start.name, part.name));
    this.reserve(ENTRY_BYTES + caller.name.length);
    this.tableIn(this.combinations, start).set(part, caller);
    return caller;
  }

  private tableIn<Key, Raw>(tables: Map<Key, Map<Raw, Caller>>, key: Key): Map<Raw, Caller> {
    let table = tables.get(key);
    if (!table) {
      table = new Map();
      tables.set(key, table);
      this.bytes += MAP_BYTES;
    }
    return table;
  }

  private reserve(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes <= this.maxBytes) return;
    for (const table of [this.addresses, this.readable, this.secret, this.spelled, this.combinations])
      table.clear();
    this.bytes = bytes;
  }
}
