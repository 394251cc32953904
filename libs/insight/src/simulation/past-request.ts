import type { SampledRequest } from '@weir/contracts';
import type { KnownSegments, RequestFacts, StatedFacts } from '@weir/policy';

/** A request from a log or from the sample. Only in a log's does `path` have a query. */
export interface PastRequest extends SampledRequest {
  host?: string;
  /** The key itself, where a log holds it. */
  apiKey?: string;
}

export class PastFacts implements RequestFacts {
  readonly method: string | undefined;
  readonly target: string | undefined;
  readonly peer: string;
  readonly peerIsGateway = true;
  readonly stated: StatedFacts;
  private readonly headers: PastRequest['headers'];

  /**
   * Of a request that came through a trusted proxy, the engine finds the client in `X-Forwarded-For`.
   * `knownSegments` is given for the sample, whose paths hold fingerprints.
   */
  constructor(request: PastRequest, viaProxy: boolean, knownSegments?: KnownSegments) {
    const { ip, user, apiKey, key, attributes, cost } = request;
    this.method = request.method;
    this.target = request.path && (knownSegments?.pathToMatch(request.path) ?? request.path);
    this.peer = ip ?? '';
    this.headers = request.headers;
    this.stated = {
      ip: viaProxy ? undefined : ip,
      user,
      apiKey,
      apiKeyFingerprint: key,
      pathIsConcealed: knownSegments !== undefined,
      attributes: attributes && Object.fromEntries(attributes),
      cost,
    };
  }

  header(name: string): string | undefined {
    return this.headers?.find(([held]) => held === name)?.[1];
  }
}
