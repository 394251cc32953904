import type { ApiKeySource } from '../service-policy';
import { mappingOf, type Mapping, type Operation } from './description';

/** Where requests carry their key: as the most used API key scheme says, or else a bearer or basic scheme. */
export function apiKeySourceOf(description: Mapping, operations: Operation[]): ApiKeySource | undefined {
  // Operations that inherit the description's security share one list, which is read once.
  const operationsByList = new Map<string[], number>();
  for (const { schemes = [] } of operations)
    operationsByList.set(schemes, (operationsByList.get(schemes) ?? 0) + 1);
  const uses = new Map<string, number>();
  for (const [names, count] of operationsByList) {
    for (const name of names) uses.set(name, (uses.get(name) ?? 0) + count);
  }

  const defined = mappingOf(
    mappingOf(description.components).securitySchemes ?? description.securityDefinitions,
  );
  const schemes = Object.entries(defined)
    .filter(([name]) => uses.size === 0 || uses.has(name))
    .sort(([one], [other]) => (uses.get(other) ?? 0) - (uses.get(one) ?? 0))
    .map(([, scheme]) => mappingOf(scheme));
  return schemes.map(namedKey).find(Boolean) ?? schemes.map(token).find(Boolean);
}

const lowerCase = (value: unknown): string => (typeof value === 'string' ? value.trim().toLowerCase() : '');

function namedKey({ type, name, in: place }: Mapping): ApiKeySource | undefined {
  if (lowerCase(type) !== 'apikey' || typeof name !== 'string') return undefined;
  if (lowerCase(place) === 'header') return { header: lowerCase(name) };
  return lowerCase(place) === 'query' ? { query: name } : undefined;
}

function token({ type, scheme }: Mapping): ApiKeySource | undefined {
  const kind = lowerCase(lowerCase(type) === 'http' ? scheme : type);
  if (kind === 'basic') return { header: 'authorization' };
  return ['bearer', 'oauth2', 'openidconnect'].includes(kind) ? { bearer: true } : undefined;
}
