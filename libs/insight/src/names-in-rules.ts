import type { Rule } from '@weir/policy';

/** The headers or attributes that rules match on or count by, each once. */
export function namesInRules(rules: readonly Rule[], kind: 'header' | 'attribute'): string[] {
  const names = rules.flatMap(({ match, by }) => [
    ...Object.keys(kind === 'header' ? match.headers : match.attributes),
    ...by.flatMap((source) => (source.kind === kind ? source.name : [])),
  ]);
  return [...new Set(names)];
}
