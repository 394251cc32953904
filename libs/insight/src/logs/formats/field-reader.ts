import { isRecord } from '@weir/policy';
import { isIP } from 'node:net';
import { FIELD_NAMES, HEADER_OBJECTS, HEADER_PREFIXES, NESTED_OBJECTS, type FieldRole } from './field-names';
import type { LogEntry } from './log-entry';

const MAX_DEPTH = 3;
const MAX_CACHED_NAMES = 1000;
/** nginx's name for a duration, which would pass for AWS's `requestTime`. */
const DURATION = 'request_time';
const NO_VALUE = /^(?:-|REDACTED)?$/;

export type NamedEntry = LogEntry & { message?: string; logger?: string };

type FieldOrHeader = FieldRole | `header:${string}`;
type Found = Map<FieldOrHeader, [value: string | number, rank: number]>;
/** How to read an object's fields: as they are, as headers, or with the object's name before theirs. */
type Nesting = 'plain' | 'headers' | 'dotted';

interface FieldMeaning {
  roles: [role: FieldOrHeader, rank: number][];
  nesting: Nesting | undefined;
}

function normalized(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, '');
}

/** Reads an entry from named fields, by the table of their names. */
export class FieldReader {
  private readonly roles = new Map<string, FieldMeaning['roles']>();
  private readonly nestings = new Map<string, Nesting>();
  private readonly cache = new Map<string, FieldMeaning>();

  constructor(wantedHeaders: readonly string[]) {
    let rank = 0;
    const add = (name: string, role: FieldOrHeader): void => {
      this.roles.set(normalized(name), [...(this.roles.get(normalized(name)) ?? []), [role, rank++]]);
      if (name.includes('.')) this.nestings.set(normalized(name.split('.')[0]!), 'dotted');
    };
    for (const [role, names] of Object.values(FIELD_NAMES).flatMap((row) => Object.entries(row))) {
      for (const name of names.split(' ')) add(name, role as FieldRole);
    }
    for (const header of wantedHeaders) {
      for (const prefix of HEADER_PREFIXES) add(prefix + normalized(header), `header:${header}`);
    }
    for (const name of NESTED_OBJECTS.split(' ')) this.nestings.set(normalized(name), 'plain');
    for (const name of HEADER_OBJECTS.split(' ')) this.nestings.set(normalized(name), 'headers');
  }

  read(fields: Record<string, unknown>): NamedEntry {
    const found: Found = new Map();
    this.collect(fields, found, 0, '', false);
    const entry: NamedEntry = {};
    for (const [role, [value]] of found) {
      if (role === 'time') entry.time = value;
      else if (role.startsWith('header:')) (entry.headers ??= []).push([role.slice(7), String(value)]);
      else entry[role as Exclude<FieldRole, 'time'>] = String(value);
    }
    // Shippers that parse the common format keep Apache's name for the client, which is `host`.
    if (entry.ip === undefined && entry.forwardedFor === undefined && isIP(entry.host ?? '') > 0)
      return { ...entry, ip: entry.host, host: undefined };
    return entry;
  }

  private collect(
    fields: Record<string, unknown>,
    found: Found,
    depth: number,
    prefix: string,
    areHeaders: boolean,
  ): void {
    for (const name in fields) {
      const { roles, nesting } = this.meaningOf(prefix + name);
      const given = fields[name];
      if (nesting && depth < MAX_DEPTH && !areHeaders && isRecord(given))
        this.collect(given, found, depth + 1, nesting === 'dotted' ? name : '', nesting === 'headers');
      if (roles.length === 0) continue;
      // Caddy gives a header's lines as a list, and hides credentials.
      const value: unknown = Array.isArray(given) ? given[0] : given;
      if (typeof value !== 'number' && (typeof value !== 'string' || NO_VALUE.test(value))) continue;
      for (const [role, rank] of roles) {
        // A client may call its headers anything, `Client-Ip` or `User` too.
        if (areHeaders && role !== 'host' && role !== 'forwardedFor' && !role.startsWith('header:')) continue;
        if (rank < (found.get(role)?.[1] ?? Infinity)) found.set(role, [value, rank]);
      }
    }
  }

  private meaningOf(name: string): FieldMeaning {
    const cached = this.cache.get(name);
    if (cached) return cached;
    const key = name === DURATION ? '' : normalized(name);
    const meaning = { roles: this.roles.get(key) ?? [], nesting: this.nestings.get(key) };
    if (this.cache.size < MAX_CACHED_NAMES) this.cache.set(name, meaning);
    return meaning;
  }
}
