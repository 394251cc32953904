import { EVENT_ID, YAMLException } from 'js-yaml';
import { MAX_PROBLEMS, type Problem } from '../document/problem';
import { tooManyValues } from '../document/size';
import type { Position, Source } from './source';
import { commonMistakesIn, syntaxProblems } from './syntax-errors';
import { ReadingStopped, YamlBuilder, type YamlLimits } from './yaml-builder';
import { countBelow, yamlEvents } from './yaml-events';

const PROSE_ALLOWANCE = 1.25;

/** Reads YAML, and so JSON. A list at the top is a list of documents. */
export function readYaml(text: string, limits: YamlLimits): Source {
  if (isTooDense(text, limits.maxValues)) {
    return { documents: [], problems: [{ path: '', message: tooManyValues(limits.maxValues) }] };
  }
  const events = yamlEvents(text);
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

function positionsIn(text: string): (offset: number) => Position {
  const lineStarts = [0];
  return (offset) => {
    // Lines are indexed only as far as a problem needs.
    for (let start = lineStarts.at(-1)!; start <= offset;) {
      start = text.indexOf('\n', start) + 1 || Infinity;
      lineStarts.push(start);
    }
    const line = countBelow(lineStarts, offset + 1);
    return { line, column: offset - lineStarts[line - 1]! + 1 };
  };
}
