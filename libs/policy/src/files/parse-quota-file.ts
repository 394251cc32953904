import { inspectDocument, type CheckedDocument } from '../document/check';
import {
  capped,
  MAX_PROBLEMS,
  toProblem,
  type DocumentIssue,
  type FieldPath,
  type Problem,
} from '../document/problem';
import { resolveDocument } from '../document/resolve';
import type { QuotaDocument } from '../document/schema';
import { MAX_DOCUMENT_BYTES, MAX_VALUES, tooLarge } from '../document/size';
import { ClashFinder } from './clashes';
import { slugOf } from './rule-name';
import { readRules } from './rules-source';
import { exceeds, textOf, type Position, type Source } from './source';
import { readYaml } from './yaml-source';

const MAX_DOCUMENTS = 5000;

interface QuotaFile {
  /** At least one, or none if there is any problem. */
  documents: QuotaDocument[];
  /** The line of each document's `service`. */
  lines: number[];
  problems: Problem[];
  warnings: Problem[];
}

/** Reads YAML or JSON with any number of documents, or the short form if `fileName` ends in `.rules`. */
export function parseQuotaFile(content: string | Uint8Array, fileName = ''): QuotaFile {
  return checkSource(sourceOf(content, fileName));
}

/** For an editor: checks the YAML of one document, and gives its data even where that is not valid. */
export function parseDraft(text: string): CheckedDocument & { data?: unknown } {
  const source = sourceOf(text, '');
  const [first, second] = source.documents;
  if (second) {
    const message = 'This starts a second document. Edit one service at a time.';
    return { problems: [{ path: '', message, ...second.locate([]) }], warnings: [] };
  }
  const { documents, problems, warnings } = checkSource(source);
  return {
    data: source.problems.length > 0 ? undefined : first?.value,
    document: documents[0],
    problems,
    warnings,
  };
}

/** Where a field is written in the YAML of one document, or the nearest field around it. */
export function locateField(text: string, path: FieldPath): Position | undefined {
  return sourceOf(text, '').documents[0]?.locate(path);
}

function checkSource(source: Source): QuotaFile {
  const file: QuotaFile = { documents: [], lines: [], problems: [...source.problems], warnings: [] };
  const clashes = new ClashFinder();
  for (const written of source.documents) {
    if (file.problems.length > MAX_PROBLEMS) break;
    const locate = (issue: DocumentIssue): Problem => ({
      ...toProblem(issue),
      ...written.locate(issue.path),
    });
    const { document, problems, warnings } = inspectDocument(written.value);
    for (const problem of problems) file.problems.push(locate(problem));
    for (const warning of warnings) file.warnings.push(locate(warning));
    if (!document) continue;
    const { line } = written.locate(['service']);
    const clash = source.documents.length > 1 && clashes.add(resolveDocument(document), `line ${line}`);
    if (clash) file.problems.push(locate({ path: ['service'], message: clash }));
    file.documents.push(document);
    file.lines.push(line);
  }
  if (file.problems.length === 0 && file.documents.length === 0) {
    file.problems.push({
      path: '',
      message: 'Is empty. Write a service and its rules in it.',
      line: 1,
      column: 1,
    });
  }
  file.problems.sort((one, other) => (one.line ?? 0) - (other.line ?? 0));
  return file.problems.length > 0
    ? { ...file, documents: [], lines: [], problems: capped(file.problems) }
    : file;
}

export function sourceOf(content: string | Uint8Array, fileName: string): Source {
  const refuse = (message: string): Source => ({ documents: [], problems: [{ path: '', message }] });
  if (exceeds(content, MAX_DOCUMENT_BYTES)) return refuse(tooLarge);
  const text = textOf(content);
  if (text.includes('\0')) return refuse('Is not text that Weir can read. Save it as UTF-8.');
  const service = /([^/\\]*)\.rules$/i.exec(fileName)?.[1];
  if (service !== undefined) return readRules(text, slugOf(service) || service);
  const source = readYaml(text, { maxAliasedBytes: MAX_DOCUMENT_BYTES, maxValues: MAX_VALUES });
  return source.documents.length > MAX_DOCUMENTS
    ? refuse('Holds over 5,000 documents, the most of one file. Split it up.')
    : source;
}
