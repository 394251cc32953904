import { slugOf } from '../files/rule-name';
import { parsePathPattern, type PathPattern } from '../matching';
import { PatternIndex, shapeOf } from '../values/pattern-index';
import type { Operation } from './description';

/** The requests that one rule will take. */
export interface Endpoint {
  /** Several where no rule can tell them apart. */
  operations: [Operation, ...Operation[]];
  path: string;
  pattern: PathPattern;
  except: string[];
}

/** A rule's path for a template. `{id}.json` becomes `{id}`, since a parameter takes a whole segment. */
export function toRulePath(template: string): string {
  const taken = new Set<string>();
  const segments = template
    .replace(/[?#].*/s, '')
    .split('/')
    .filter(Boolean);
  const written = segments.map((segment, index) => {
    if (index === segments.length - 1 && /^(\*+|\{[^{}]*[+*]\}|\{[+*][^{}]*\})$/.test(segment)) return '*';
    if (!/[{}*]|^:/.test(segment)) return segment.replace(/[\s\\]/g, encodeURIComponent);
    let name = slugOf(/\{([^{}]*)\}/.exec(segment)?.[1] ?? segment) || 'part';
    while (taken.has(name)) name += '_';
    taken.add(name);
    return `{${name}}`;
  });
  return `/${written.join('/')}`;
}

/** Gives every operation's requests to exactly one endpoint, as a router would: the leftmost literal wins. */
export function endpointsOf(operations: Operation[], maxExceptions: number): Endpoint[] | undefined {
  const byShape = new Map<string, Endpoint>();
  // A rule for GET takes HEAD too, as servers do, so a HEAD operation gives way to a GET.
  const familyOf = ({ method }: Operation): string => (method === 'HEAD' ? 'GET' : method);
  const isHead = ({ method }: Operation): number => Number(method === 'HEAD');
  for (const operation of operations.toSorted((one, other) => isHead(one) - isHead(other))) {
    const path = toRulePath(`${operation.basePath}/${operation.template}`);
    const pattern = parsePathPattern(path);
    const key = familyOf(operation) + shapeOf(pattern);
    const twin = byShape.get(key);
    if (twin) twin.operations.push(operation);
    else byShape.set(key, { operations: [operation], path, pattern, except: [] });
  }

  const ranked = [...byShape.values()]
    .map((endpoint) => ({
      endpoint,
      rank: `${isHead(endpoint.operations[0])}${vaguenessOf(endpoint.pattern)}`,
    }))
    .sort((one, other) => Number(one.rank > other.rank) - Number(one.rank < other.rank));
  const winners = new Map<string, PatternIndex<Endpoint>>();
  const covered = new Set<Endpoint>();
  let exceptions = 0;
  for (const { endpoint } of ranked) {
    const family = familyOf(endpoint.operations[0]);
    const index = winners.get(family) ?? new PatternIndex<Endpoint>();
    winners.set(family, index);
    if (index.covers(endpoint.pattern)) covered.add(endpoint);
    endpoint.except = index.overlapping(endpoint.pattern).map(({ path }) => path);
    index.add(endpoint.pattern, endpoint);
    exceptions += endpoint.except.length;
    if (exceptions > maxExceptions) return undefined;
  }
  return [...byShape.values()].filter((endpoint) => !covered.has(endpoint));
}

/** Sorts a literal before a parameter, and a parameter before the rest of a path. */
function vaguenessOf({ segments, rest }: PathPattern): string {
  return segments.map((segment) => ('literal' in segment ? '0' : '1')).join('') + (rest ? '2' : '');
}
