// A path parameter that may be a secret stands in the URL as its fingerprint, from which no count can be found.
// So the values that were typed stay here, in this page's memory, and travel only in request bodies.

const MAX_VALUES = 50;
let values: string[] = [];

export function typedPathValues(): string[] {
  return values;
}

export function rememberPathValue(value: string): void {
  values = [...values.filter((known) => known !== value), value].slice(-MAX_VALUES);
}
