import { CST, Lexer } from 'yaml';
import { sourceOf } from '../files/parse-quota-file';
import { textOf, type SourceDocument } from '../files/source';
import { isRecord } from '../values/parsed';
import type { CommentPath, YamlComment } from './comment';

/** The outermost field or list item that starts on a line. */
interface Anchor {
  path: CommentPath;
  /** The comments of its document. */
  comments: YamlComment[];
  startsDocument: boolean;
}

/**
 * The comments of each document in a quota file, as typed: they may hold keys. Undefined for JSON and for the short
 * form, which have no YAML comments.
 */
export function readComments(content: string | Uint8Array, fileName = ''): YamlComment[][] | undefined {
  const text = textOf(content);
  const hasComments = /(^|\s)#/.test(text);
  if (/\.rules$/i.test(fileName) || (!hasComments && /^\s*[{[]/.test(text))) return undefined;
  if (!hasComments) return [];
  const anchors = new Map<number, Anchor>();
  const documents = sourceOf(text, '').documents.map((document) => addAnchors(document, anchors));

  let pending: string[] = [];
  let last: Anchor | undefined;
  const flush = (anchor: Anchor | undefined, position: YamlComment['position'], path: CommentPath): void => {
    if (!anchor || pending.length === 0) return;
    anchor.comments.push({ path, position, text: pending.join('\n') });
    pending = [];
  };
  for (const { type, source, line } of tokensOf(text)) {
    const anchor = anchors.get(line);
    if (type === 'doc-start') flush(last, 'end', []);
    else if (type === 'comment') {
      const comment = source.slice(1).trimEnd();
      if (anchor) anchor.comments.push({ path: anchor.path, position: 'inline', text: comment });
      else pending.push(comment);
    } else if (anchor) {
      flush(anchor, 'before', anchor.startsDocument ? [] : anchor.path);
      last = anchor;
    }
  }
  flush(last, 'end', []);
  return documents;
}

function addAnchors(document: SourceDocument, anchors: Map<number, Anchor>): YamlComment[] {
  const comments: YamlComment[] = [];
  const firstLine = document.locate([]).line;
  function addChildren(value: unknown, parent: CommentPath): void {
    const children = Array.isArray(value) ? value.entries() : isRecord(value) ? Object.entries(value) : [];
    for (const [step, child] of children) {
      const path = [...parent, step];
      const { line } = document.locate(path);
      if (!anchors.has(line)) anchors.set(line, { path, comments, startsDocument: line === firstLine });
      addChildren(child, path);
    }
  }
  addChildren(document.value, []);
  return comments;
}

/** Parsers drop comments or attach them to whichever node is open, so they are taken from a lexer. */
function* tokensOf(text: string): Generator<{ type: string | null; source: string; line: number }> {
  let line = 1;
  let isScalar = false;
  for (const source of new Lexer().lex(text)) {
    yield { type: isScalar ? 'scalar' : CST.tokenType(source), source, line };
    if (source.includes('\n')) line += source.split('\n').length - 1;
    isScalar = source === CST.SCALAR;
  }
}
