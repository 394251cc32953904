// A draft's data has whatever shape was typed, so it is read and written by path, with no shape assumed.
import { isRecord } from '@weir/policy';

export type Data = Record<string, unknown>;
export type Path = readonly (string | number)[];

export function valueAt(data: unknown, path: Path): unknown {
  return path.reduce(
    (parent, step) => (typeof parent === 'object' && parent !== null ? (parent as Data)[step] : undefined),
    data,
  );
}

export function entriesAt(data: unknown, path: Path): unknown[] {
  const entries = valueAt(data, path);
  return Array.isArray(entries) ? entries : [];
}

/** A copy with `value` at `path`. `undefined` removes a field, and with it any mapping that is left empty. */
export function withValue(data: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValue(valueAt(data, [step]), rest, value);
  if (typeof step === 'number') {
    const entries = [...entriesAt(data, [])];
    entries[step] = child ?? {};
    return entries;
  }
  const fields = Object.entries({ ...(isRecord(data) && data), [step]: child });
  const kept = fields.filter(([, field]) => field !== undefined);
  return kept.length === 0 ? undefined : Object.fromEntries(kept);
}

export function asText(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The steps of a problem's path, such as `rules[0].limit`. It ends before a name that had to be quoted. */
export function parsePath(path: string): Path {
  const steps = path.split('["')[0]!.matchAll(/\[(\d+)]|[^.[]+/g);
  return [...steps].map(([name, index]) => (index === undefined ? name : Number(index)));
}

/** Whether a problem's path is `path` or leads into it. */
export function isWithin(problemPath: string, path: string): boolean {
  return problemPath.startsWith(path) && /^($|[.[])/.test(problemPath.slice(path.length, path.length + 1));
}
