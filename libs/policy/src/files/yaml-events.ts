// js-yaml refuses two common layouts inside [ ] and { }. Such a text is parsed with its white space changed, but only
// for its structure: every value is read from the text as it was written.
import { EVENT_ID, parseEvents, SCALAR_STYLE, YAMLException, type Event } from 'js-yaml';

/** A bracket closed right below its field's name. A block scalar's first line sets its indentation, and stays. */
const BEFORE_CLOSING_BRACKET = /(?<![|>][+-]?)\n(?= *[\]}])/g;
/** Tabs that line up entries or comments. */
const GAP = /(?<=[,:[\]{}])[ \t]{2,}|(?<=[,:[\]{}])\t|(?<=\S)[ \t]+(?=[,\]}#\n])/g;
const OFFSETS = ['start', 'valueStart', 'valueEnd', 'anchorStart', 'anchorEnd', 'tagStart', 'tagEnd'];

/** The parser's events, with offsets into `text`, or its error. */
export function yamlEvents(text: string): Event[] | YAMLException {
  const events = parse(text);
  return events instanceof YAMLException && events.reason === 'deficient indentation'
    ? parseRespaced(text)
    : events;
}

function parse(text: string): Event[] | YAMLException {
  try {
    return parseEvents(text, {});
  } catch (error) {
    if (error instanceof YAMLException) return error;
    throw error;
  }
}

function parseRespaced(text: string): Event[] | YAMLException {
  const addedSpaces: number[] = [];
  const respaced = text
    .replace(GAP, (gap) => ' '.repeat(gap.length))
    .replace(BEFORE_CLOSING_BRACKET, (_, offset: number) => {
      addedSpaces.push(offset + 1 + addedSpaces.length);
      return '\n ';
    });
  const events = parse(respaced);
  if (events instanceof YAMLException) return events;

  for (const event of events) {
    const offsets = event as unknown as Record<string, number>;
    for (const name of OFFSETS) if (name in event) offsets[name]! -= countBelow(addedSpaces, offsets[name]!);
    const stray = strayBracketIn(text, event);
    if (stray === undefined) continue;
    const lines = text.slice(0, stray).split('\n');
    const mark = { buffer: text, position: stray, line: lines.length - 1, column: lines.at(-1)!.length };
    return new YAMLException('bad indentation', mark);
  }
  return events;
}

/** Where a bracket that closes nothing has become part of the value above it, by being indented. */
function strayBracketIn(text: string, event: Event): number | undefined {
  if (event.type !== EVENT_ID.SCALAR || event.valueStart < 0) return undefined;
  const { style, indent, valueStart, valueEnd } = event;
  if (style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED) return undefined;
  for (const { 1: spaces = '', index } of text.slice(valueStart, valueEnd).matchAll(/\n( *)[\]}]/g)) {
    if (style === SCALAR_STYLE.PLAIN || spaces.length < indent) return valueStart + index + 1 + spaces.length;
  }
  return undefined;
}

/** How many of the ascending `offsets` are below `offset`. */
export function countBelow(offsets: readonly number[], offset: number): number {
  let [low, high] = [0, offsets.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (offsets[middle]! < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}
