// Copies the parts of a description that the importer reads, with each $ref in them replaced by its target.
// References elsewhere, such as in schemas, are never followed, so they can't make an import fail.
import { formatPath, type FieldPath } from '../document/problem';
import { isRecord } from '../values/parsed';
import { isMethod, mappingOf, type Mapping } from './description';
import { ImportError } from './import-error';

/** A value, and the file that references within it are relative to. No file means the description itself. */
interface Target {
  value: unknown;
  file?: string;
}

/** Finds what a reference in the file `from` points to. It rejects with a sentence that says why it can't. */
export type FileReader = (reference: string, from: string | undefined) => Promise<Target>;

/** Says which fields of a value are read, by giving each of them its own selector. */
type Selector = (field: string) => Selector | undefined;

const everything: Selector = () => everything;
const only = (fields: Record<string, Selector>): Selector => {
  const selectors = new Map(Object.entries(fields));
  return (field) => selectors.get(field);
};
const each =
  (entry: Selector): Selector =>
  () =>
    entry;

const servers = each(only({ url: everything, variables: each(only({ default: everything })) }));
const security = each(each(only({})));
const schemes = each(only({ type: everything, name: everything, in: everything, scheme: everything }));
const operation = only({ operationId: everything, security, servers });
const otherPathFields = only({ servers, additionalOperations: each(operation) });
const pathItem: Selector = (field) => (isMethod(field) ? operation : otherPathFields(field));
const importedParts = only({
  info: only({ title: everything }),
  basePath: everything,
  servers,
  security,
  paths: (field) => (field.startsWith('x-') ? undefined : pathItem),
  components: only({ securitySchemes: schemes }),
  securityDefinitions: schemes,
});

const MAX_REFERENCE_CHAIN = 16;
const MAX_DEPTH = 16;
const MAX_SHOWN_LENGTH = 200;
/** Fields looked at, and tens of characters copied. References can repeat a large part any number of times. */
const MAX_STEPS = 400_000;

export async function resolveReferences(description: Mapping, readFile?: FileReader): Promise<Mapping> {
  let steps = 0;
  function spend(count: number): void {
    steps += count;
    if (steps > MAX_STEPS)
      throw ImportError.because('Its paths expand to more than Weir imports. Split it up.');
  }

  async function copy(source: Target, select: Selector, path: FieldPath): Promise<unknown> {
    if (path.length > MAX_DEPTH) throw ImportError.because('Is nested too deeply.', formatPath(path));
    const chain = await chainFrom(source, path);
    const { value } = chain.at(-1)!;
    if (typeof value === 'string') spend(value.length / 10);
    if (typeof value !== 'object' || value === null) return value;
    // Fields beside a reference win over those that it points to.
    const fields = new Map<string, Target>();
    for (const link of chain.toReversed()) {
      const names = Object.keys(link.value as object);
      spend(names.length);
      for (const name of names) fields.set(name, { value: (link.value as Mapping)[name], file: link.file });
    }
    if (chain.length > 1) fields.delete('$ref');
    const entries: [string, unknown][] = [];
    for (const [name, field] of fields) {
      const selector = select(name);
      if (selector) entries.push([name, await copy(field, selector, [...path, name])]);
    }
    return Array.isArray(value) ? entries.map(([, entry]) => entry) : Object.fromEntries(entries);
  }

  /** The value, then what its $ref points to, and so on. */
  async function chainFrom(source: Target, path: FieldPath): Promise<Target[]> {
    const chain = [source];
    for (let link = source; isRecord(link.value) && typeof link.value.$ref === 'string';) {
      const reference = link.value.$ref;
      spend(reference.length / 10);
      try {
        if (chain.length > MAX_REFERENCE_CHAIN) throw new Error('It goes round in a circle.');
        link = await follow(reference, link.file);
        if (link.value === undefined || link.value === null) throw new Error('It leads nowhere.');
      } catch (error) {
        const name = JSON.stringify(reference.slice(0, MAX_SHOWN_LENGTH));
        throw ImportError.because(
          `Cannot follow the reference ${name}. ${(error as Error).message}`,
          formatPath(path),
        );
      }
      chain.push(link);
    }
    return chain;
  }

  async function follow(reference: string, file: string | undefined): Promise<Target> {
    if (file === undefined && reference.startsWith('#/')) return { value: valueAt(description, reference) };
    if (readFile) return readFile(reference, file);
    throw new Error(
      'It is in another file. Bundle the description into one file, or use weir import openapi.',
    );
  }

  return mappingOf(await copy({ value: description }, importedParts, []));
}

function valueAt(description: Mapping, pointer: string): unknown {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => percentDecoded(step).replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<unknown>(
      (parent, step) =>
        Object.hasOwn(Object(parent) as object, step) ? (parent as Mapping)[step] : undefined,
      description,
    );
}

function percentDecoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}
