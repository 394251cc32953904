// Parsing thousands of rules takes seconds. A file with too many is known by its layout, and refused before that.
import { MAX_RULES, tooManyRules } from '../document/plain-data';
import type { Problem } from '../document/problem';
import { isRecord, listOf } from '../values/parsed';

/** `rules:` at the left margin, and the lines up to the next field or document. */
const blockList = /^rules:([^]*?)(?=\n(?:[^\s#-]|---)|$(?![^]))/gm;

function blockListLength(lines: string): number {
  const indentation = /^( *)-\s/m.exec(lines)?.[1] ?? '';
  return lines.match(new RegExp(`^${indentation}-\\s`, 'gm'))?.length ?? 0;
}

function jsonListLengths(text: string): number[] {
  try {
    return listOf<unknown>(JSON.parse(text)).map((document) =>
      isRecord(document) ? listOf(document.rules).length : 0,
    );
  } catch {
    return [];
  }
}

/** It may miss an unusual layout, which the parser then refuses. */
export function ruleCountProblem(text: string): Problem | undefined {
  const lists = [
    ...jsonListLengths(text).map((length) => ({ length, offset: 0 })),
    ...[...text.matchAll(blockList)].map((list) => ({
      length: blockListLength(list[1]!),
      offset: list.index,
    })),
  ];
  const long = lists.find(({ length }) => length > MAX_RULES);
  if (!long) return undefined;
  const line = text.slice(0, long.offset).split('\n').length;
  return { path: 'rules', message: tooManyRules(long.length), line, column: 1 };
}
