import { concealSecrets, countSecrets } from './conceal';
import { contradictions } from './contradictions';
import { capped, issuesOf, MAX_PROBLEMS, toProblem, type DocumentIssue, type Problem } from './problem';
import { documentSchema, type QuotaDocument } from './schema';
import { MAX_DOCUMENT_BYTES, MAX_VALUES, sizeIssue, tooLarge } from './size';
import { textIssues } from './text-issues';
import { validParts } from './valid-parts';
import { warnings } from './warnings';

export interface CheckedDocument<Issue = Problem> {
  /** Absent if there is any problem. */
  document?: QuotaDocument;
  problems: Issue[];
  warnings: Issue[];
}

const FINGERPRINT_LENGTH = 'sha256:'.length + 64;

/** Validates one document, and names its problems. A checked document passes again unchanged. */
export function checkDocument(value: unknown): CheckedDocument {
  const { document, problems, warnings } = inspectDocument(value);
  return { document, problems: capped(problems.map(toProblem)), warnings: warnings.map(toProblem) };
}

/** Validates a published document. Release 0.1 stored documents of any number of values, and they must keep working. */
export function checkStoredDocument(value: unknown): Omit<CheckedDocument, 'warnings'> {
  const { document, problems } = validate(value, Infinity, () => []);
  return { document, problems: capped(problems.map(toProblem)) };
}

/** Like `checkDocument`, but its paths can still be followed into a file. */
export function inspectDocument(value: unknown): CheckedDocument<DocumentIssue> {
  return validate(value, MAX_VALUES, warnings);
}

function validate(
  value: unknown,
  maxValues: number,
  warningsOf: (document: QuotaDocument) => DocumentIssue[],
): CheckedDocument<DocumentIssue> {
  const oversize = sizeIssue(value, maxValues);
  if (oversize) return { problems: [oversize], warnings: [] };

  const { data, error } = documentSchema.safeParse(value, { reportInput: true });
  const problems: DocumentIssue[] = [];
  for (const issue of allIssues(value, data, issuesOf(error?.issues ?? []))) {
    if (problems.push(issue) > MAX_PROBLEMS) break;
  }
  if (!data || problems.length > 0) return { problems, warnings: [] };

  const { $schema, ...document } = data;
  // Fingerprints are longer than most keys, and what is saved must pass again. Counting first spares the hashing.
  if (countSecrets(document) * FINGERPRINT_LENGTH > MAX_DOCUMENT_BYTES) {
    return { problems: [{ path: [], message: tooLarge }], warnings: [] };
  }
  // Some warnings need the callers as they were typed.
  const found = warningsOf(document);
  concealSecrets(document);
  const grown = sizeIssue(document, maxValues);
  return grown ? { problems: [grown], warnings: [] } : { document, problems, warnings: found };
}

function* allIssues(
  value: unknown,
  parsed: QuotaDocument | undefined,
  schemaIssues: DocumentIssue[],
): Generator<DocumentIssue> {
  yield* textIssues(value);
  yield* schemaIssues;
  if (parsed) yield* contradictions(parsed);
  // Finding the valid parts parses the document again, which would double the time of a large one.
  else if (!sizeIssue(value, MAX_VALUES / 5)) yield* contradictions(validParts(value));
}
