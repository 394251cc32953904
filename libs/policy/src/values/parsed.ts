/** A parsed value, or a message that says what is wrong with the text and what to write instead. */
export type Parsed<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string };

/** The value of text that has passed validation. */
export function unwrap<Value>(parsed: Parsed<Value>): Value {
  if (parsed.problem !== undefined) throw new Error(`Unchecked quota document: ${parsed.problem}`);
  return parsed.value;
}

const MAX_SHOWN_LENGTH = 40;

export function shortened(text: string): string {
  if (text.length <= MAX_SHOWN_LENGTH) return text;
  return `${text.slice(0, MAX_SHOWN_LENGTH).replace(/\p{Surrogate}/gu, '')}…`;
}

/** A user's text, for a message. */
export function quote(text: string): string {
  return JSON.stringify(shortened(text));
}

export function listOf<Item>(value: Item | Item[] | undefined): Item[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
