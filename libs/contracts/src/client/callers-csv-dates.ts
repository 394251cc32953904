// Dates as databases, billing systems and spreadsheets export them.
import { parseMoment } from '@weir/policy';

export const DATE_ORDERS = ['day-first', 'month-first'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export interface DateOptions {
  /** An IANA name, for dates and times that name no zone. Without it a date is in UTC, and such a time is refused. */
  timeZone?: string;
  /** For dates such as 01/02/2030. Without it the column's other dates must tell. */
  dateOrder?: DateOrder;
}

export type ReadDate = { time: string } | { problem: string; option?: keyof DateOptions };

const MAX_LENGTH = 100;
const DAY_MS = 86_400_000;
const MONTHS = 'january february march april may june july august september october november december';
const CLOCK =
  /(?:T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)? ?(Z|UTC|GMT)? ?(?:([+-]\d\d):?(\d\d)?(?: [A-Z]{3,5})?)?$/i;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$|^(2\d{3})(\d\d)(\d\d)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)/;
const NAMED_MONTH =
  /^(?:[a-z]{3,9},? (?=.*[a-z]{3}))?(?:(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3,9})\.?|([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?),?[ -](\d{4})$/i;
/** Seconds or milliseconds since 1970. */
const EPOCH = /^\d{10}(\d{3})?$/;

type Day = [year: number, month: number, day: number];

/** Undefined for a name that is no time zone's. */
function zoneFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
}

export function isTimeZone(name: string): boolean {
  return zoneFormat(name) !== undefined;
}

/** The order that these dates show by a number over 12, unless they show both. */
function orderShownBy(cells: readonly string[]): DateOrder | undefined {
  const shown = new Set<DateOrder>();
  for (const cell of cells) {
    const [, first, separator, second] = YEAR_LAST.exec(cell) ?? [];
    if (Number(second) > 12) shown.add('month-first');
    // Where dates are written with dots, the day comes first.
    else if (Number(first) > 12 || separator === '.') shown.add('day-first');
  }
  return shown.size === 1 ? [...shown][0] : undefined;
}

/** Reads the dates of one column. */
export class DateReader {
  private readonly order: DateOrder | undefined;
  private readonly zone: Intl.DateTimeFormat | undefined;
  private readonly cache = new Map<string, ReadDate>();

  constructor(column: readonly string[], { timeZone, dateOrder }: DateOptions) {
    this.order = dateOrder ?? orderShownBy(column);
    this.zone = timeZone === undefined ? undefined : zoneFormat(timeZone);
  }

  read(cell: string): ReadDate {
    let date = this.cache.get(cell);
    if (!date) this.cache.set(cell, (date = this.parse(cell.slice(0, MAX_LENGTH).replace(/\s+/g, ' '))));
    return date;
  }

  private parse(text: string): ReadDate {
    if (EPOCH.test(text)) return { time: new Date(Number(text.padEnd(13, '0'))).toISOString() };
    const clock = CLOCK.exec(text);
    const day = this.dayOf(text.slice(0, clock?.index));
    if (day === 'ambiguous') {
      const problem = `"${text}" may have the day or the month first. Choose the order, or write it year first.`;
      return { problem, option: 'dateOrder' };
    }
    const [
      ,
      hours = '0',
      minutes = '00',
      seconds = '00',
      fraction = '0',
      half,
      utc,
      offset,
      offsetMinutes = '00',
    ] = clock ?? [];
    const hour =
      half && Number(hours) <= 12 ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    const pad = (part: number): string => String(part).padStart(2, '0');
    const { value: ms } = parseMoment(
      `${day?.map(pad).join('-')}T${pad(hour)}:${minutes}:${seconds}.${fraction}${offset ? `${offset}:${offsetMinutes}` : 'Z'}`,
    );
    if (ms === undefined)
      return { problem: `"${text}" is not a date. Write it year first, such as 2030-01-31.` };
    if (utc ?? offset) return { time: new Date(ms).toISOString() };
    if (clock && !this.zone)
      return {
        problem: `"${text}" names no time zone. Choose one, or end it with Z for UTC.`,
        option: 'timeZone',
      };
    return { time: new Date(this.fromLocal(ms)).toISOString() };
  }

  private dayOf(text: string): Day | 'ambiguous' | undefined {
    const yearFirst = YEAR_FIRST.exec(text);
    if (yearFirst) return yearFirst.slice(1).filter(Boolean).map(Number) as Day;
    const named = NAMED_MONTH.exec(text);
    if (named) {
      const name = (named[2] ?? named[3]!).toLowerCase();
      const month = MONTHS.split(' ').findIndex((each) => each.startsWith(name)) + 1;
      return [Number(named[5]), month, Number(named[1] ?? named[4])];
    }
    const yearLast = YEAR_LAST.exec(text);
    if (yearLast?.[0] !== text) return undefined;
    const [first, second, year] = [yearLast[1], yearLast[3], yearLast[4]].map(Number) as Day;
    if (!this.order && first !== second) return 'ambiguous';
    return this.order === 'day-first' ? [year, second, first] : [year, first, second];
  }

  /** A time that the zone's clocks show twice is the first of the two, and one that they skip comes after the gap. */
  private fromLocal(localMs: number): number {
    const [before, after] = [this.offsetAt(localMs - DAY_MS), this.offsetAt(localMs + DAY_MS)];
    if (before === after || this.offsetAt(localMs - before) === before) return localMs - before;
    return localMs - (this.offsetAt(localMs - after) === after ? after : before);
  }

  private offsetAt(ms: number): number {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+−-])(\d\d):(\d\d)/.exec(this.zone?.format(ms) ?? '') ?? [];
    return (sign === '+' ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  }
}
