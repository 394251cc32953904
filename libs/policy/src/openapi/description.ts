// The little of an OpenAPI description that quotas need.
import type { Problem } from '../document/problem';
import { exceeds, textOf } from '../files/source';
import { readYaml } from '../files/yaml-source';
import { isRecord, quote } from '../values/parsed';

export const MAX_OPENAPI_BYTES = 20 * 1024 * 1024;

export type Mapping = Record<string, unknown>;

export interface Operation {
  method: string;
  basePath: string;
  /** As the description writes it, below the base path. */
  template: string;
  operationId?: string;
  /** The names of the security schemes that it accepts. Absent where nothing is said. */
  schemes?: string[];
  /** It says outright that it needs no credentials. */
  open: boolean;
}

/** A description that cannot be imported. */
export class ImportError extends Error {
  constructor(readonly problems: Problem[]) {
    super(problems[0]?.message);
  }

  static because(message: string, path = ''): ImportError {
    return new ImportError([{ path, message }]);
  }
}

const methods = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace'];
const MAX_REFERENCE_CHAIN = 16;

export const mappingOf = (value: unknown): Mapping => (isRecord(value) ? value : {});

export function readDescription(content: string | Uint8Array): Mapping {
  if (exceeds(content, MAX_OPENAPI_BYTES))
    throw ImportError.because('Is larger than 20 MB. Split the description.');
  const description = mappingOf(parse(textOf(content)));
  const version = description.openapi ?? description.swagger;
  if (!['string', 'number'].includes(typeof version) || !/^[23]\b/.test(String(version))) {
    throw ImportError.because('Is not OpenAPI 2 or 3: it needs "openapi: 3.x" or "swagger: 2.0" at the top.');
  }
  return description;
}

function parse(text: string): unknown {
  try {
    // Many times faster than the YAML parser, which reads everything else and says where a mistake is.
    return JSON.parse(text);
  } catch {
    const { documents, problems } = readYaml(text, MAX_OPENAPI_BYTES);
    if (problems.length > 0) throw new ImportError(problems);
    return documents[0]?.value;
  }
}

/** Follows `$ref` within the description. Fields beside a reference win over those that it points to. */
export function dereference(description: Mapping, value: unknown, hops = 0): Mapping {
  const { $ref, ...own } = mappingOf(value);
  if (typeof $ref !== 'string') return own;
  if (!$ref.startsWith('#/')) {
    throw ImportError.because(
      `${quote($ref)} is in another file. Bundle the description into one file first.`,
    );
  }
  const target = $ref
    .slice(2)
    .split('/')
    .map((step) => unescaped(step).replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<unknown>((parent, step) => mappingOf(parent)[step], description);
  if (!isRecord(target) || hops > MAX_REFERENCE_CHAIN) {
    throw ImportError.because(`The reference ${quote($ref)} leads nowhere. Mend it in the description.`);
  }
  return { ...dereference(description, target, hops + 1), ...own };
}

function unescaped(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

export function* operationsOf(description: Mapping): Generator<Operation> {
  const commonBase =
    typeof description.basePath === 'string' ? description.basePath : basePathsOf(description)[0];
  for (const [template, reference] of Object.entries(mappingOf(description.paths))) {
    if (template.startsWith('x-')) continue;
    const item = dereference(description, reference);
    for (const [field, operation] of Object.entries(item)) {
      if (!methods.includes(field.toLowerCase())) continue;
      const { operationId, security = description.security } = mappingOf(operation);
      yield {
        method: field.toUpperCase(),
        basePath: basePathsOf(mappingOf(operation))[0] ?? basePathsOf(item)[0] ?? commonBase ?? '',
        template,
        operationId: typeof operationId === 'string' ? operationId : undefined,
        schemes: Array.isArray(security) ? security.flatMap((way) => Object.keys(mappingOf(way))) : undefined,
        open: Array.isArray(security) && security.length === 0,
      };
    }
  }
}

/** The distinct paths of the servers, each variable at its default. */
export function basePathsOf({ servers }: Mapping): string[] {
  const paths = (Array.isArray(servers) ? servers : []).map(mappingOf).flatMap(({ url, variables }) => {
    if (typeof url !== 'string') return [];
    const filled = url.replace(/\{([^{}]*)\}/g, (template, name: string) => {
      const value = mappingOf(mappingOf(variables)[name]).default;
      return typeof value === 'string' || typeof value === 'number' ? String(value) : template;
    });
    const origin = /^(?:[^/]*\/\/[^/]*|\.(?=\/|$)|[^/]*[.:{][^/]*)/;
    return filled
      .trim()
      .replace(origin, '')
      .replace(/[?#].*|\/$/gs, '');
  });
  return [...new Set(paths)];
}
