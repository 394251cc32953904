// Envoy's descriptors as requests that the engine can decide.
import type { RequestFacts, StatedFacts } from '@weir/engine';
import { formatAddress, parseRange } from '@weir/policy';
import { numberOf, type Descriptor, type Pair, type RateLimitRequest } from './messages';

const HEADER_PREFIX = 'header:';

class DescriptorFacts implements RequestFacts {
  method: string | undefined = undefined;
  target: string | undefined = undefined;
  readonly peerIsGateway = true;
  readonly stated: StatedFacts = {};
  private headers: Map<string, string> | undefined = undefined;
  /** Makes the descriptor a charge: its hits are then that many of a metered rule's unit. */
  private unit: string | undefined = undefined;

  constructor(
    { entries, hitsAddend, isNegativeHits }: Descriptor,
    callHits: number,
    readonly peer: string,
  ) {
    for (const entry of entries) this.read(entry);
    // In the call's own field, 0 means that Envoy set none.
    const hits = hitsAddend
      ? Math.min(numberOf(hitsAddend.value), Number.MAX_SAFE_INTEGER)
      : callHits || undefined;
    if (this.unit === undefined) {
      this.stated.cost = hits;
      this.stated.refund = isNegativeHits;
    } else {
      this.stated.isCharge = true;
      this.stated.costs = { [this.unit]: (isNegativeHits ? -1 : 1) * (hits ?? 1) };
    }
  }

  header(name: string): string | undefined {
    return this.headers?.get(name);
  }

  private read({ key, value }: Pair): void {
    const { stated } = this;
    if (key === 'remote_address') stated.ip = value || undefined;
    else if (key === 'method') this.method = value.toUpperCase() || undefined;
    else if (key === 'path') this.target = value || undefined;
    else if (key === 'user') stated.user = value || undefined;
    else if (key === 'api_key') stated.apiKey = value || undefined;
    else if (key === 'weir_unit') this.unit = value;
    else if (key.startsWith(HEADER_PREFIX)) {
      (this.headers ??= new Map()).set(key.slice(HEADER_PREFIX.length).toLowerCase(), value);
    } else this.readAttribute(key, value);
  }

  private readAttribute(key: string, value: string): void {
    // Without a prototype, `__proto__` is a key like any other.
    ((this.stated.attributes ??= Object.create(null)) as Record<string, string>)[key] = value;
    // Istio's examples send the path as PATH, and also labels such as "api" under that key.
    if ((key === 'PATH' || key === ':path') && value.startsWith('/')) this.target ??= value;
    if (key === 'METHOD' || key === ':method') this.method ??= value.toUpperCase() || undefined;
  }
}

/** The network stands in for the client. Envoy Gateway also sends `0.0.0.0/0`, which tells no clients apart. */
function useMaskedAddress({ stated }: DescriptorFacts): void {
  const masked = stated.attributes?.masked_remote_address;
  const network = masked === undefined ? undefined : parseRange(masked);
  if (!network || network.prefixLength === 0) return;
  stated.ip = formatAddress(network.base);
  stated.ipPrefixLength = network.prefixLength;
}

/** One request for each descriptor. */
export function factsOf({ descriptors, hitsAddend }: RateLimitRequest, peer: string): RequestFacts[] {
  const requests = descriptors.map((descriptor) => new DescriptorFacts(descriptor, hitsAddend, peer));
  if (requests.every(({ stated }) => stated.ip === undefined)) requests.forEach(useMaskedAddress);
  return requests;
}
