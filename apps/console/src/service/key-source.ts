import type { ApiKeySource } from '@weir/policy';

export function describeKeySource(source: ApiKeySource): string {
  if ('header' in source) return `the header ${source.header}`;
  return 'query' in source ? `the query parameter ${source.query}` : 'the bearer token';
}
