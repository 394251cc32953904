import { checkDocument, type CheckedDocument } from '../document/check';
import { moreProblems, type Problem } from '../document/problem';
import { MAX_RULES, MAX_VALUES } from '../document/size';
import { slugOf, withDigest } from '../files/rule-name';
import { pathPrefixProblem } from '../matching';
import { apiKeySourceOf } from './api-key';
import {
  basePathsOf,
  mappingOf,
  operationsOf,
  requireOpenApi,
  type Mapping,
  type Operation,
} from './description';
import { parseOpenApiFile } from './files';
import { ImportError } from './import-error';
import { groupOperations, toRulePath, type OperationGroup } from './operation-groups';
import { resolveReferences, type FileReader } from './references';

interface OpenApiImportOptions {
  /** Default: from the description's title. */
  service?: string;
  limit?: string;
  /** Default: the key that the security scheme names, or else the address. */
  by?: string | string[];
  /** Without it, a reference to another file is a problem. */
  readFile?: FileReader;
}

export const DEFAULT_IMPORT_LIMIT = '60/min';

/** Over all operations. Each segment takes a node of the index that finds overlapping paths. */
const MAX_SEGMENTS = 100_000;
const MAX_PATH_LENGTH = 2048;

/** A quota document in which each method of an OpenAPI 2 or 3 description falls under exactly one rule. */
export async function importOpenApi(
  content: string | Uint8Array,
  options: OpenApiImportOptions,
): Promise<CheckedDocument> {
  try {
    const description = mappingOf(parseOpenApiFile(content));
    requireOpenApi(description);
    return documentFor(await resolveReferences(description, options.readFile), options);
  } catch (error) {
    if (error instanceof ImportError) return { problems: error.problems, warnings: [] };
    throw error;
  }
}

function readOperations(description: Mapping): Operation[] {
  const operations: Operation[] = [];
  let segments = 0;
  for (const operation of operationsOf(description)) {
    const path = operation.basePath + operation.template;
    if (path.length > MAX_PATH_LENGTH || (segments += path.split('/').length) > MAX_SEGMENTS) {
      throw ImportError.because('The paths are too long for one document.', 'paths');
    }
    if (operations.push(operation) > MAX_RULES) {
      throw ImportError.because(
        'Has over 5,000 operations, the most rules of a document. Split it up.',
        'paths',
      );
    }
  }
  if (operations.length === 0) throw ImportError.because('Has no operations to write rules for.', 'paths');
  return operations;
}

function documentFor(description: Mapping, options: OpenApiImportOptions): CheckedDocument {
  const operations = readOperations(description);
  const groups = groupOperations(operations, MAX_VALUES);
  if (!groups) throw ImportError.because('Too many paths overlap for one document. Split it up.', 'paths');

  const apiKey = apiKeySourceOf(description, operations);
  const nameOf = namer(groups);
  const rules = groups.map((group) => {
    const { path, except } = group;
    const methods = [...new Set(group.operations.map(({ method }) => method))];
    return {
      name: nameOf(group),
      match: { methods, path, ...(except.length > 0 && { except }) },
      by: options.by ?? (apiKey && !group.operations.some(({ open }) => open) ? 'apiKey' : 'ip'),
      limit: options.limit ?? DEFAULT_IMPORT_LIMIT,
    };
  });
  const pathPrefix = commonPrefix(operations);
  const { document, problems, warnings } = checkDocument({
    service: options.service ?? titleOf(description),
    ...(pathPrefix && { pathPrefix }),
    ...(apiKey && { identity: { apiKey } }),
    rules,
  });
  const notes = [...notesOn(description, groups, warnings)].map((message) => ({ path: '', message }));
  return { document, problems: withoutRepeats(problems), warnings: document ? notes : [] };
}

function titleOf({ info }: Mapping): string {
  const title = mappingOf(info).title;
  return (typeof title === 'string' && slugOf(title.toLowerCase())) || 'api';
}

function commonPrefix(operations: Operation[]): string | undefined {
  const [prefix = '/', ...others] = new Set(operations.map(({ basePath }) => toRulePath(basePath)));
  return prefix === '/' || others.length > 0 || pathPrefixProblem(prefix) ? undefined : prefix;
}

function namer(groups: OperationGroup[]): (group: OperationGroup) => string {
  const slugFor = ({ operations: [{ operationId = '', method, template }] }: OperationGroup): string =>
    slugOf(operationId) || slugOf(`${method} ${template}`.toLowerCase());
  const uses = new Map<string, number>();
  for (const slug of groups.map(slugFor)) uses.set(slug, (uses.get(slug) ?? 0) + 1);
  return (group) => {
    const slug = slugFor(group);
    return uses.get(slug) === 1 ? slug : withDigest(slug, `${group.operations[0].method} ${group.path}`);
  };
}

/** A bad `limit` or `by` is wrong in every rule, and once is enough to say so. */
function withoutRepeats(problems: Problem[]): Problem[] {
  const general = problems
    .filter(({ message }) => message !== moreProblems)
    .map(({ path, message }) => ({
      path: path.replace(/^rules\[\d+\]\.(?=limit|by)/, ''),
      message,
    }));
  return [...new Map(general.map((problem) => [problem.path + problem.message, problem])).values()];
}

function* notesOn(description: Mapping, groups: OperationGroup[], warnings: Problem[]): Generator<string> {
  const [first, ...otherBases] = basePathsOf(description);
  if (otherBases.length > 0) {
    yield `The servers have different base paths. The rules use the first, ${first || '/'}.`;
  }
  for (const { operations, path } of groups) {
    const templates = new Set(operations.map(({ template }) => template));
    if (templates.size > 1) yield `${[...templates].join(' and ')} share one rule, on ${path}.`;
  }
  if (warnings.some(({ path }) => path.endsWith('.by'))) {
    yield "Weir doesn't check keys, so each invented key gets its own allowance. Add a rule by ip over all requests.";
  }
}
