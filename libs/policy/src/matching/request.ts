import { firstAndLast } from './lists';
import { textOfBytes } from './text';

/** What is known of a request, whichever way it came in. */
export interface RequestFacts {
  /** Absent where a check names none: then only rules without `methods` match. */
  method: string | undefined;
  /** Path and query as sent. Absent where a check names none: then only rules for every path match. */
  target: string | undefined;
  /** The socket's peer, as Node gives it. */
  peer: string;
  /** False only in Weir's proxy. On the decision service's ports the peer is a trusted proxy, whatever its address. */
  peerIsGateway: boolean;
  /** By lower-case name, repeated lines joined with ", ". */
  header(name: string): string | undefined;
  /** A header's separate lines. Absent where headers can't repeat. */
  headerLines?(name: string): readonly string[];
  /** What a check gives as fields, where a proxied request has headers. */
  stated?: StatedFacts;
  /** Where a rule needed it. A gateway's request without one may have had a body that Weir never saw. */
  body?: RequestBody;
}

/** What was read from a request's body. */
export interface RequestBody {
  /** In bytes, decompressed. */
  readonly size: number;
  /**
   * Every value that a server might take for a dotted path or a form field. The last is empty where a server might
   * also find none. Only for the paths that the matching rules name.
   */
  values(path: string): readonly string[];
  /** Whether its values lie in a list, under the document's own spelling, and that alone makes the last one empty. */
  isList(path: string): boolean;
  /** The size of its strings, without embedded files, and of the text that its token ids stand for. */
  textBytes(): number;
}

/** For a request whose sender states the attributes that it has. */
export const EMPTY_BODY: RequestBody = { size: 0, values: () => [], isList: () => false, textBytes: () => 0 };

export interface StatedFacts {
  ip?: string;
  /** Where `ip` is the start of the client's network, which is all that is known of its address. */
  ipPrefixLength?: number;
  /** From an SDK: the application doesn't trust `peer`, so no header that it sent names the client or the user. */
  peerIsClient?: boolean;
  user?: string;
  apiKey?: string;
  /** In place of the plan in the caller's record. */
  plan?: string;
  /** In recorded traffic, the key as `sha256:HEX`. Never to be filled from what a client sent. */
  apiKeyFingerprint?: string;
  /** For the traffic sample: a segment or attribute that looks like a fingerprint is one. A client's never is. */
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

/** The values of a header that servers take: of several lines, the first or the last. */
export function headerValues(request: RequestFacts, name: string): string[] {
  const value = request.header(name);
  if (value === undefined) return [];
  const lines = linesOf(request, name, value);
  return lines ? firstAndLast(lines).map(textOfBytes) : [textOfBytes(value)];
}

/** The request with what was read from its body. */
export class RequestWithBody implements RequestFacts {
  readonly method: string | undefined;
  readonly target: string | undefined;
  readonly peer: string;
  readonly peerIsGateway: boolean;
  readonly stated: StatedFacts | undefined;

  constructor(
    private readonly head: RequestFacts,
    readonly body: RequestBody,
  ) {
    this.method = head.method;
    this.target = head.target;
    this.peer = head.peer;
    this.peerIsGateway = head.peerIsGateway;
    this.stated = head.stated;
  }

  header(name: string): string | undefined {
    return this.head.header(name);
  }

  headerLines(name: string): readonly string[] {
    return this.head.headerLines?.(name) ?? [];
  }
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
