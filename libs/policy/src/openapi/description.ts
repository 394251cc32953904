// Reads the operations of an OpenAPI description whose references have been resolved.
import { isRecord } from '../values/parsed';
import { ImportError } from './import-error';

export type Mapping = Record<string, unknown>;

export interface Operation {
  method: string;
  basePath: string;
  /** As the description writes it, below the base path. */
  template: string;
  operationId?: string;
  /** The names of the security schemes that it accepts. Absent where nothing is said. */
  schemes?: string[];
  /** Its `security` is an empty list, so it needs no credentials. */
  open: boolean;
}

const methods = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace', 'query'];
const MAX_SERVER_URL_LENGTH = 8192;

export const isMethod = (field: string): boolean => methods.includes(field.toLowerCase());

export const mappingOf = (value: unknown): Mapping => (isRecord(value) ? value : {});

export function requireOpenApi({ openapi, swagger }: Mapping): void {
  const version = openapi ?? swagger;
  if (!['string', 'number'].includes(typeof version) || !/^[23]\b/.test(String(version))) {
    throw ImportError.because('Is not OpenAPI 2 or 3: it needs "openapi: 3.x" or "swagger: 2.0" at the top.');
  }
}

export function* operationsOf(description: Mapping): Generator<Operation> {
  const commonBase =
    typeof description.basePath === 'string' ? description.basePath : basePathsOf(description)[0];
  const commonSecurity = securityOf(description);
  for (const [template, value] of Object.entries(mappingOf(description.paths))) {
    const item = mappingOf(value);
    const itemBase = basePathsOf(item)[0] ?? commonBase ?? '';
    const operations = [
      ...Object.entries(item).filter(([field]) => isMethod(field)),
      ...Object.entries(mappingOf(item.additionalOperations)),
    ];
    for (const [method, fields] of operations) {
      const operation = mappingOf(fields);
      yield {
        method: method.toUpperCase(),
        basePath: basePathsOf(operation)[0] ?? itemBase,
        template,
        operationId: typeof operation.operationId === 'string' ? operation.operationId : undefined,
        ...(operation.security === undefined ? commonSecurity : securityOf(operation)),
      };
    }
  }
}

function securityOf({ security }: Mapping): Pick<Operation, 'schemes' | 'open'> {
  if (!Array.isArray(security)) return { open: false };
  const schemes = security.flatMap((requirement) => Object.keys(mappingOf(requirement)));
  return { schemes, open: security.length === 0 };
}

/** The distinct paths of the servers, each variable at its default. */
export function basePathsOf({ servers }: Mapping): string[] {
  const paths = (Array.isArray(servers) ? servers : []).map(mappingOf).flatMap(({ url, variables }) => {
    if (typeof url !== 'string') return [];
    let length = url.length;
    const filled = url.replace(/\{([^{}]*)\}/g, (template, name: string) => {
      const value = mappingOf(mappingOf(variables)[name]).default;
      const text = typeof value === 'string' || typeof value === 'number' ? String(value) : template;
      length += text.length;
      if (length > MAX_SERVER_URL_LENGTH) throw ImportError.because("A server's URL is too long.", 'servers');
      return text;
    });
    const origin = /^(?:[^/]*\/\/[^/]*|\.(?=\/|$)|[^/]*[.:{][^/]*)/;
    return filled
      .trim()
      .replace(origin, '')
      .replace(/[?#].*|\/$/gs, '');
  });
  return [...new Set(paths)];
}
