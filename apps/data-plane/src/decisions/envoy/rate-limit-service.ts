import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_CHECKS_PER_BATCH } from '@weir/contracts';
import type { Decision, Engine, RequestFacts, Service } from '@weir/engine';
import { messageOf, type Logger } from '@weir/runtime';
import { unknownService } from '../services';
import { factsOf } from './descriptors';
import { GrpcCode, GrpcError } from './grpc-error';
import { Code, decodeRequest, encodeResponse, type RateLimitRequest } from './messages';
import { responseOf } from './response';

/** The part of a call's deadline that Redis may take, so that `onStoreFailure` can still answer in time. */
const STORE_SHARE_OF_DEADLINE = 0.75;

function problemOf({ domain, descriptors }: RateLimitRequest): string | undefined {
  if (domain === '') return 'The domain must name a service.';
  if (descriptors.length === 0) return 'A call needs at least one descriptor.';
  if (descriptors.length > MAX_CHECKS_PER_BATCH) return 'A call holds at most 1,000 descriptors.';
  const bad = descriptors.findIndex(({ entries }) => entries.length === 0 || entries.some(({ key }) => !key));
  return bad === -1 ? undefined : `descriptors[${bad}] needs at least one entry, and a key in each.`;
}

function readRequest(bytes: Buffer): RateLimitRequest {
  let request: RateLimitRequest;
  try {
    request = decodeRequest(bytes);
  } catch (error) {
    throw new GrpcError(GrpcCode.INVALID_ARGUMENT, `This is not a RateLimitRequest: ${messageOf(error)}`);
  }
  const problem = problemOf(request);
  if (problem) throw new GrpcError(GrpcCode.INVALID_ARGUMENT, problem);
  return request;
}

/** Encodes the answer, and holds it for as long as a leaky bucket says. */
function respond(decisions: readonly Decision[], request: RequestFacts): Buffer | Promise<Buffer> {
  let delayMs = 0;
  for (const decision of decisions) {
    // As OVER_LIMIT, an outage would reach the client as a 429.
    if (decision.outcome === 'unavailable' || decision.outcome === 'overloaded') {
      throw new GrpcError(GrpcCode.UNAVAILABLE, `The rate limiter is ${decision.outcome}.`);
    }
    delayMs = Math.max(delayMs, decision.delayMs);
  }
  const response = responseOf(decisions, request);
  const bytes = encodeResponse(response);
  return response.overallCode === Code.OK && delayMs > 0 ? sleep(delayMs, bytes) : bytes;
}

/** Envoy's `ShouldRateLimit`, apart from gRPC's transport. */
export class RateLimitService {
  private hasWarnedOfLimit = false;

  constructor(
    private readonly engine: Engine,
    private readonly log: Logger,
  ) {}

  /** Answers at once unless the engine or a leaky bucket has to wait. Fails with a `GrpcError`. */
  shouldRateLimit(bytes: Buffer, peer: string, timeLeftMs: number): Buffer | Promise<Buffer> {
    const call = readRequest(bytes);
    if (!this.engine.isConfigured())
      throw new GrpcError(GrpcCode.UNAVAILABLE, 'This node has no config yet.');
    const service = this.engine.serviceOfDomain(call.domain);
    if (!service)
      throw new GrpcError(
        GrpcCode.NOT_FOUND,
        `${unknownService(call.domain)} Or list this domain in a service's envoyDomains.`,
      );
    if (call.descriptors.some(({ limit }) => limit !== null)) this.warnOfDescriptorLimit(service);

    const requests = factsOf(call, peer);
    const timeoutMs = timeLeftMs < Infinity ? Math.max(1, timeLeftMs * STORE_SHARE_OF_DEADLINE) : undefined;
    const decisions = this.engine.decideTogether(service, requests, timeoutMs);
    return Array.isArray(decisions)
      ? respond(decisions, requests[0]!)
      : decisions.then((made) => respond(made, requests[0]!));
  }

  /** Honouring a descriptor's own limit would let a gateway's config change a quota without review. */
  private warnOfDescriptorLimit({ id }: Service): void {
    if (this.hasWarnedOfLimit) return;
    this.hasWarnedOfLimit = true;
    this.log.warn(
      { service: id },
      "Envoy sent a descriptor with its own limit, which Weir ignores. Put it in the rule's overrides.",
    );
  }
}
