import { EVENT_ID, parseEvents, YAMLException, type Event } from 'js-yaml';
import { MAX_PROBLEMS, type Problem } from '../document/problem';
import { tooManyValues } from '../document/size';
import type { Position, Source } from './source';
import { commonMistakesIn, syntaxProblems } from './syntax-errors';
import { ReadingStopped, YamlBuilder, type YamlLimits } from './yaml-builder';

const PROSE_ALLOWANCE = 1.25;

/** Reads YAML, and so JSON. A list at the top is a list of documents. */
export function readYaml(original: string, limits: YamlLimits): Source {
  if (isTooDense(original, limits.maxValues)) {
    return { documents: [], problems: [{ path: '', message: tooManyValues(limits.maxValues) }] };
  }
  let text = original;
  let events = parse(text);
  if (events instanceof YAMLException && events.reason === 'deficient indentation') {
    text = tidyFlowSpacing(text);
    events = parse(text);
  }
  if (events instanceof YAMLException) return { documents: [], problems: syntaxProblems(text, events) };

  // Compact JSON below a // comment is valid YAML: one long string.
  const mistakes = events.length === 3 && events[1]?.type === EVENT_ID.SCALAR ? commonMistakesIn(text) : [];
  if (mistakes.length > 0) return { documents: [], problems: mistakes };

  const isList = events[1]?.type === EVENT_ID.SEQUENCE;
  const positionOf = positionsIn(text);
  const problems: Problem[] = [];
  const builder = new YamlBuilder(text, events, limits, (offset, message) => {
    if (problems.push({ path: '', message, ...positionOf(offset) }) > MAX_PROBLEMS)
      throw new ReadingStopped();
  });
  try {
    const documents = builder.documents().map((root): Source['documents'][number] => ({
      value: root.value,
      locate: (path) => positionOf(builder.offsetOf(root, path)),
    }));
    return { documents, problems, isList };
  } catch (error) {
    if (!(error instanceof ReadingStopped)) throw error;
    return { documents: [], problems };
  }
}

function parse(text: string): Event[] | YAMLException {
  try {
    return parseEvents(text, {});
  } catch (error) {
    if (error instanceof YAMLException) return error;
    throw error;
  }
}

/**
 * Whether YAML or JSON has far more than `maxValues` values, judged by its punctuation. A parser holds all of a text
 * in memory before anything can be counted. No kind of mark occurs more than once for a value, except in prose.
 */
export function isTooDense(text: string, maxValues: number): boolean {
  const entries = /,|[-?](?=[\s,\]}])|\.\.\.\s/g;
  return [entries, /[[{]/g, /:(?=[\s,\]}])/g].some((marks) => {
    let count = 0;
    while (marks.test(text)) if (++count > maxValues * PROSE_ALLOWANCE) return true;
    return false;
  });
}

/** Changes the white space of two common layouts that js-yaml refuses inside [ ] and { }. Lines keep their numbers. */
function tidyFlowSpacing(text: string): string {
  return (
    text
      // A bracket closed right below its field's name. A block scalar's first line sets its indentation, and stays.
      .replace(/(?<![|>][+-]?)\n(?= *[\]}])/g, '\n ')
      // Tabs that line up entries or comments.
      .replace(/(?<=[,:[\]{}])[ \t]{2,}|(?<=[,:[\]{}])\t|(?<=\S)[ \t]+(?=[,\]}#\n])/g, (gap) =>
        ' '.repeat(gap.length),
      )
  );
}

function positionsIn(text: string): (offset: number) => Position {
  const lineStarts = [0];
  return (offset) => {
    // Lines are indexed only as far as a problem needs.
    for (let start = lineStarts.at(-1)!; start <= offset;) {
      start = text.indexOf('\n', start) + 1 || Infinity;
      lineStarts.push(start);
    }
    let [low, high] = [0, lineStarts.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (lineStarts[middle]! <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - lineStarts[low]! + 1 };
  };
}
