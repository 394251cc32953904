import { pairItems } from '../changes/pair-items';
import { same } from '../changes/same';
import { isRecord, listOf } from '../values/parsed';

export type CommentPath = (string | number)[];

/** Comments are kept beside a document and never in it, so nodes don't get them and they change no meaning. */
export interface YamlComment {
  /** The field or list item that it belongs to, such as `['rules', 0, 'limit']`. Empty for the document. */
  path: CommentPath;
  /** On the lines above, at the end of the same line, or below the whole document. */
  position: 'before' | 'inline' | 'end';
  /** What follows the `#`, with a line break between lines. */
  text: string;
}

export interface CommentedDocument {
  document: unknown;
  comments: YamlComment[];
}

const placeOf = ({ path, position }: YamlComment): string => JSON.stringify([path, position]);

function childOf(parent: unknown, step: string | number): unknown {
  if (typeof step === 'number') return Array.isArray(parent) ? parent[step] : undefined;
  return isRecord(parent) && Object.hasOwn(parent, step) ? parent[step] : undefined;
}

/** One comment for each place that the document has. One whose field is gone moves above the field's parent. */
export function placeComments(comments: YamlComment[], document: unknown): YamlComment[] {
  const placed = new Map<string, YamlComment>();
  for (const comment of comments) {
    let value = document;
    const missing = comment.path.findIndex((step) => (value = childOf(value, step)) === undefined);
    const path =
      comment.position === 'end' ? [] : missing < 0 ? comment.path : comment.path.slice(0, missing);
    const staysInline =
      missing < 0 &&
      path.length > 0 &&
      !comment.text.includes('\n') &&
      !placed.has(placeOf({ ...comment, path }));
    const position = comment.position === 'inline' && !staysInline ? 'before' : comment.position;
    const place = placeOf({ ...comment, path, position });
    const earlier = placed.get(place);
    placed.set(place, { path, position, text: earlier ? `${earlier.text}\n${comment.text}` : comment.text });
  }
  return [...placed.values()];
}

/** Comments follow their rules, overrides and other list items into an edited document, and go when those do. */
export function carryComments({ document, comments }: CommentedDocument, edited: unknown): YamlComment[] {
  const pairsByList = new Map<string, Map<number, number>>();
  return comments.flatMap((comment) => {
    let [before, after] = [document, edited];
    const path: CommentPath = [];
    for (const step of comment.path) {
      let moved: string | number | undefined = step;
      if (typeof step === 'number' && before !== after) {
        [before, after] = [listOf(before), listOf(after)];
        const list = JSON.stringify(path);
        if (!pairsByList.has(list)) pairsByList.set(list, pairItems(before as unknown[], after as unknown[]));
        moved = pairsByList.get(list)!.get(step);
      }
      if (moved === undefined) return [];
      [before, after] = [childOf(before, step), childOf(after, moved)];
      path.push(moved);
    }
    return [{ ...comment, path }];
  });
}

const textsByPlace = (comments: YamlComment[]): Record<string, string> =>
  Object.fromEntries(comments.map((comment) => [placeOf(comment), comment.text]));

export function sameComments(one: YamlComment[], other: YamlComment[]): boolean {
  return same(textsByPlace(one), textsByPlace(other));
}

/** The comments of a merged document. Where both sides rewrote a comment, both texts are kept. */
export function mergeComments(
  base: CommentedDocument | undefined,
  proposed: CommentedDocument,
  live: CommentedDocument,
  merged: unknown,
): YamlComment[] {
  const carry = (side?: CommentedDocument): YamlComment[] =>
    side ? placeComments(carryComments(side, merged), merged) : [];
  const [ours, theirs] = [carry(proposed), carry(live)];
  const [baseTexts, ourTexts, theirTexts] = [
    textsByPlace(carry(base)),
    textsByPlace(ours),
    textsByPlace(theirs),
  ];
  const isUnchanged = (comment: YamlComment): boolean => baseTexts[placeOf(comment)] === comment.text;
  const kept = [
    ...theirs.filter((comment) => !isUnchanged(comment) || ourTexts[placeOf(comment)] === comment.text),
    ...ours.filter((comment) => !isUnchanged(comment) && theirTexts[placeOf(comment)] !== comment.text),
  ];
  return placeComments(kept, merged);
}
