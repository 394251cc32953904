import { isRecord } from '@weir/policy';
import type { RecordedRequest } from '../../simulation/recorded-request';
import { FieldReader, type NamedEntry } from './field-reader';
import { requestOf, type LogEntry } from './log-entry';
import { DEFAULT_W3C_FIELDS, KEY_VALUE_FORMATS, TEXT_FORMATS, WRAPPERS } from './text-formats';
import { readTextLine } from './text-line';

/** Shorter than any line that holds a time and a path. */
const MIN_LINE_LENGTH = 16;
const MAX_WRAPPERS = 8;
/** How often a line may be wrapped in JSON: by Docker, and then by shippers. */
const MAX_JSON_DEPTH = 3;
const MAX_W3C_FIELDS = 200;

const WRAPPER = new RegExp(
  `^(?:${Object.values(WRAPPERS)
    .map(({ source }) => source)
    .join('|')})`,
);
// eslint-disable-next-line no-control-regex -- terminal colours begin with the escape character
const COLOUR = /\x1b\[[\d;]{0,20}m/g;
const OBJECT_START = /\{\s{0,20}"/;
const W3C_HEADER = '#Fields:';
const W3C_LINE = /^\d{4}-\d\d-\d\d[ \t]\d\d:\d\d:\d\d[ \t]/;
/** Caddy's error log and its handlers' logs repeat requests that its access log has too. */
const OTHER_CADDY_LOG = /^http\.(?!log\.access)/;

type Time = LogEntry['time'];

/** Finds the request in a line of any known format, inside any known wrappers. */
export class LineParser {
  /** How many requests came in each format. */
  readonly formats = new Map<string, number>();
  private readonly fields: FieldReader;
  private w3cFields: string[] | undefined;

  constructor(private readonly wantedHeaders: readonly string[]) {
    this.fields = new FieldReader(wantedHeaders);
  }

  parse(wrapped: string, outerTime?: Time, depth = 0): RecordedRequest | undefined {
    if (wrapped.length < MIN_LINE_LENGTH) return undefined;
    let line = wrapped.includes('\x1b') ? wrapped.replace(COLOUR, '') : wrapped;
    let time = outerTime;
    for (let count = 0; count < MAX_WRAPPERS; count++) {
      const wrapper = WRAPPER.exec(line);
      if (!wrapper) break;
      time = wrapper.slice(1).find(Boolean) ?? time;
      line = line.slice(wrapper[0].length).trimStart();
    }
    if (line.startsWith('{')) return this.parseJson(line, time, depth);
    if (!line.startsWith('#'))
      return this.parseText(line, time) ?? this.parseJson(line, time, depth) ?? this.parseNamed(line, time);
    if (line.startsWith(W3C_HEADER))
      this.w3cFields = line.slice(W3C_HEADER.length).trim().split(/\s+/, MAX_W3C_FIELDS);
    return undefined;
  }

  private parseText(line: string, time: Time): RecordedRequest | undefined {
    for (const format of TEXT_FORMATS) {
      const entry = readTextLine(line, format, this.wantedHeaders);
      if (entry) return this.accept(format.name, entry, time);
    }
    return undefined;
  }

  private parseNamed(line: string, time: Time): RecordedRequest | undefined {
    const w3cEntry = this.readW3c(line);
    if (w3cEntry) return this.accept('W3C', w3cEntry, time);
    const format = KEY_VALUE_FORMATS.find(({ pattern }) => pattern.test(line));
    if (!format) return undefined;
    const pairs = [...line.matchAll(format.pair)].map(([, name, quoted, bare]) => [name, quoted ?? bare]);
    const entry = this.fields.read(Object.fromEntries(pairs) as Record<string, string>);
    return entry.method ? this.accept(format.name, entry, time) : undefined;
  }

  private readW3c(line: string): LogEntry | undefined {
    if (!this.w3cFields && !W3C_LINE.test(line)) return undefined;
    const separator = line.includes('\t') ? '\t' : ' ';
    const names = this.w3cFields ?? DEFAULT_W3C_FIELDS[separator].split(' ');
    const values = line.split(separator, names.length);
    if (values.length < names.length) return undefined;
    const entry = this.fields.read(Object.fromEntries(names.map((name, index) => [name, values[index]])));
    if (!/^[A-Z-]+$/.test(entry.method ?? 'GET') || !/^(?:[/*]|http)/.test(entry.path ?? ''))
      return undefined;
    // CloudFront percent-encodes each field once more, and IIS writes a space in a header as "+".
    const decoded = (text: string): string =>
      separator === '\t' ? unescape(text) : text.replaceAll('+', ' ');
    return {
      ...entry,
      path: separator === '\t' ? entry.path?.replaceAll('%25', '%') : entry.path,
      forwardedFor: entry.forwardedFor && decoded(entry.forwardedFor),
      headers: entry.headers?.map(([name, value]) => [name, name === 'user-agent' ? decoded(value) : value]),
    };
  }

  /** The object may have an unknown prefix, or a comma after it. */
  private parseJson(line: string, time: Time, depth: number): RecordedRequest | undefined {
    const start = line.search(OBJECT_START);
    const entry = start < 0 ? undefined : this.readJson(line.slice(start, line.lastIndexOf('}') + 1));
    if (!entry || OTHER_CADDY_LOG.test(entry.logger ?? '')) return undefined;
    const inner = (): RecordedRequest | undefined =>
      entry.message !== undefined && depth < MAX_JSON_DEPTH
        ? this.parse(entry.message.trim(), entry.time ?? time, depth + 1)
        : undefined;
    if (entry.method ?? entry.request) return this.accept('JSON', entry, time) ?? inner();
    // Without a method, `path` may be a shipper's name for the file that it read.
    const isFilePath = entry.message !== undefined && /[._]log\b/.test(entry.path ?? '');
    return inner() ?? (isFilePath ? undefined : this.accept('JSON', entry, entry.ip ? time : undefined));
  }

  private readJson(text: string): NamedEntry | undefined {
    if (text.length < MIN_LINE_LENGTH) return undefined;
    try {
      const value: unknown = JSON.parse(text);
      return isRecord(value) ? this.fields.read(value) : undefined;
    } catch {
      return undefined;
    }
  }

  private accept(format: string, entry: LogEntry, time: Time): RecordedRequest | undefined {
    const request = requestOf(entry, time);
    if (request) this.formats.set(format, (this.formats.get(format) ?? 0) + 1);
    return request;
  }
}
