import { concealSecrets } from './conceal';
import { contradictions } from './contradictions';
import { sizeFinding, textFindings } from './plain-data';
import { capped, issuesOf, toProblem, type DocumentIssue, type Problem } from './problem';
import { documentSchema, type QuotaDocument } from './schema';
import { strayCallers } from './stray-callers';
import { validParts } from './valid-parts';
import { warnings } from './warnings';

export interface CheckedDocument<Remark = Problem> {
  /** Absent if there is any problem. */
  document?: QuotaDocument;
  problems: Remark[];
  warnings: Remark[];
}

/** Validates one document, and names every problem in it. A checked document passes again unchanged. */
export function checkDocument(value: unknown): CheckedDocument {
  const { document, problems, warnings } = inspectDocument(value);
  return { document, problems: capped(problems.map(toProblem)), warnings: warnings.map(toProblem) };
}

export function inspectDocument(value: unknown): CheckedDocument<DocumentIssue> {
  try {
    return inspect(value);
  } catch (error) {
    // Zod passes issues as arguments, and the stack holds only some 100,000 of them.
    if (!(error instanceof RangeError)) throw error;
    const message = 'Has too many problems to list. Check that it is a quota document.';
    return { problems: [{ path: [], message }], warnings: [] };
  }
}

function inspect(value: unknown): CheckedDocument<DocumentIssue> {
  const oversize = sizeFinding(value);
  if (oversize) return { problems: [oversize], warnings: [] };

  const { data, error } = documentSchema.safeParse(value, { reportInput: true });
  const problems = [
    ...textFindings(value),
    ...issuesOf(error?.issues ?? []),
    ...contradictions(data ?? validParts(value)),
  ];
  if (!data || problems.length > 0) return { problems, warnings: [] };

  const { $schema, ...document } = data;
  const strays = [...strayCallers(document)];
  concealSecrets(document);
  // Fingerprints are longer than most keys, and what is saved must pass again.
  const grown = sizeFinding(document);
  return grown
    ? { problems: [grown], warnings: [] }
    : { document, problems, warnings: [...warnings(document), ...strays] };
}
