/** What typed text means, or why it means nothing and what to write instead. */
export type Parsed<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string };

/** The value of text that has passed validation. */
export function sure<Value>(parsed: Parsed<Value>): Value {
  if (parsed.problem !== undefined) throw new Error(`Unchecked quota document: ${parsed.problem}`);
  return parsed.value;
}

export function quote(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40).replace(/\p{Surrogate}/gu, '')}…` : text);
}

export function listOf<Item>(value: Item | Item[] | undefined): Item[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
