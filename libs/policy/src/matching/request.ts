/** What is known of a request, whichever way it came in. */
export interface RequestFacts {
  /** Absent where a check names none: then only rules without `methods` match. */
  method: string | undefined;
  /** Path and query as sent. Absent where a check names none: then only rules for every path match. */
  target: string | undefined;
  /** The socket's peer, as Node gives it. */
  peer: string;
  /** On the decision service's ports the peer is a trusted proxy, whatever its address. */
  peerIsGateway: boolean;
  /** By lower-case name, repeated lines joined with ", ". */
  header(name: string): string | undefined;
  /** A header's separate lines. Absent where headers can't repeat. */
  headerLines?(name: string): readonly string[];
  /** What a check gives as fields, where a proxied request has headers. */
  stated?: StatedFacts;
}

export interface StatedFacts {
  ip?: string;
  /** Where `ip` is the start of the client's network, which is all that is known of its address. */
  ipPrefixLength?: number;
  user?: string;
  apiKey?: string;
  /** In recorded traffic, the key as `sha256:HEX`. Never to be filled from what a client sent. */
  apiKeyFingerprint?: string;
  /** For the traffic sample: a segment that looks like a fingerprint is one. A client's never is. */
  pathIsConcealed?: boolean;
  attributes?: Readonly<Record<string, string>>;
  /** Replaces the cost of rules that count requests. 0 only looks. */
  cost?: number;
  /** Costs of metered rules, by unit. */
  costs?: Readonly<Record<string, number>>;
  /** Gives the cost back in place of spending it. */
  refund?: boolean;
  /** Among Envoy's descriptors, one that records its `costs` and is never refused. */
  isCharge?: boolean;
}

/** With these, many frameworks let a client ask for another method than the one that it sent. */
export const METHOD_OVERRIDES = ['x-http-method-override', 'x-http-method', 'x-method-override'];

/** The lines of a header whose joined `value` is known: one line with a comma is not two. */
export function linesOf(request: RequestFacts, name: string, value: string): readonly string[] | undefined {
  const lines = value.includes(',') ? request.headerLines?.(name) : undefined;
  return lines && lines.length > 1 ? lines : undefined;
}

export function ownValue<Value>(
  values: Readonly<Record<string, Value>> | undefined,
  name: string,
): Value | undefined {
  return values && Object.hasOwn(values, name) ? values[name] : undefined;
}

/** The method that a CORS preflight asks about. Undefined for any other request. */
export function preflightMethodOf(request: RequestFacts): string | undefined {
  if (request.method !== 'OPTIONS' || request.header('origin') === undefined) return undefined;
  // No browser adds an override, and with one a real request could be counted as a preflight.
  if (METHOD_OVERRIDES.some((name) => request.header(name) !== undefined)) return undefined;
  return request.header('access-control-request-method');
}
