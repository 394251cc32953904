// Envoy's descriptors as requests that the engine can decide.
import type { RequestFacts, StatedFacts } from '@weir/engine';
import { numberOf, type Descriptor } from './messages';

/** An entry that makes its descriptor a charge: the hits are then units of a metered rule. */
const UNIT_ENTRY = 'weir_unit';
const HEADER_PREFIX = 'header:';

function costOf({ hitsAddend, isNegativeHits }: Descriptor, callHits: number, unit?: string): StatedFacts {
  // For the call as a whole, 0 is how Envoy leaves the cost unsaid.
  const hits = hitsAddend
    ? Math.min(numberOf(hitsAddend.value), Number.MAX_SAFE_INTEGER)
    : callHits || undefined;
  if (unit === undefined) return { cost: hits, refund: isNegativeHits };
  return { costs: { [unit]: (isNegativeHits ? -1 : 1) * (hits ?? 1) } };
}

export function factsOf(descriptor: Descriptor, callHits: number, peer: string): RequestFacts {
  const headers = new Map<string, string>();
  for (const { key, value } of descriptor.entries) {
    if (key.startsWith(HEADER_PREFIX)) headers.set(key.slice(HEADER_PREFIX.length).toLowerCase(), value);
  }
  const entries = Object.fromEntries(descriptor.entries.map(({ key, value }) => [key, value]));
  const { remote_address, method, path, user, api_key, [UNIT_ENTRY]: unit, ...attributes } = entries;
  return {
    method: method?.toUpperCase() || undefined,
    target: path || undefined,
    peer,
    peerIsGateway: true,
    header: (name) => headers.get(name),
    stated: {
      ip: remote_address || undefined,
      user: user || undefined,
      apiKey: api_key || undefined,
      attributes,
      ...costOf(descriptor, callHits, unit),
    },
  };
}

export function isCharge({ stated }: RequestFacts): boolean {
  return stated?.costs !== undefined;
}
