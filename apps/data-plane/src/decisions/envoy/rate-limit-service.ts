import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_CHECKS_PER_BATCH } from '@weir/contracts';
import type { Decision, Engine, RequestFacts, Service } from '@weir/engine';
import { messageOf, type Logger } from '@weir/runtime';
import { unknownService } from '../services';
import { factsOf, isCharge } from './descriptors';
import { GrpcCode, GrpcError } from './grpc-error';
import { Code, decodeRequest, encodeResponse, type RateLimitRequest } from './messages';
import { responseOf } from './response';

/** The part of a call's time that Redis may take. The rest gets the fallback's answer to Envoy in time. */
const STORE_SHARE_OF_DEADLINE = 0.75;

function faultOf({ domain, descriptors }: RateLimitRequest): string | undefined {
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
  const fault = faultOf(request);
  if (fault) throw new GrpcError(GrpcCode.INVALID_ARGUMENT, fault);
  return request;
}

/** Envoy's `ShouldRateLimit`, apart from gRPC's transport. */
export class RateLimitService {
  private toldOfOverrides = false;

  constructor(
    private readonly engine: Engine,
    private readonly log: Logger,
  ) {}

  async shouldRateLimit(bytes: Buffer, peer: string, timeLeftMs: number): Promise<Buffer> {
    const { domain, descriptors, hitsAddend } = readRequest(bytes);
    if (!this.engine.isConfigured())
      throw new GrpcError(GrpcCode.UNAVAILABLE, 'This node has no config yet.');
    const service = this.engine.service(domain);
    if (!service) throw new GrpcError(GrpcCode.NOT_FOUND, unknownService(domain));
    if (descriptors.some(({ limit }) => limit !== null)) this.tellOfOverrides(service);

    const requests = descriptors.map((descriptor) => factsOf(descriptor, hitsAddend, peer));
    const timeoutMs = timeLeftMs < Infinity ? Math.max(1, timeLeftMs * STORE_SHARE_OF_DEADLINE) : undefined;
    const decisions = await this.decide(service, requests, timeoutMs);
    // OVER_LIMIT would reach the client as a 429.
    const outage = decisions.find(({ outcome }) => outcome === 'unavailable' || outcome === 'overloaded');
    if (outage) throw new GrpcError(GrpcCode.UNAVAILABLE, `The rate limiter is ${outage.outcome}.`);

    const response = responseOf(decisions, requests[0]!);
    const delayMs = Math.max(...decisions.map((decision) => decision.delayMs));
    const encoded = encodeResponse(response);
    return response.overallCode === Code.OK && delayMs > 0 ? sleep(delayMs, encoded) : encoded;
  }

  /** A charge tells of cost that is already run up, so it is recorded however the checks beside it end. */
  private async decide(service: Service, requests: RequestFacts[], timeoutMs?: number): Promise<Decision[]> {
    const checks = requests.filter((request) => !isCharge(request));
    const checked = await this.engine.decideTogether(service, checks, timeoutMs);
    if (checks.length === requests.length) return checked;
    let next = 0;
    return Promise.all(
      requests.map(async (request) =>
        isCharge(request) ? this.engine.charge(service, request) : checked[next++]!,
      ),
    );
  }

  /** Honouring one would let a gateway's config change a quota that nobody reviewed. */
  private tellOfOverrides({ id }: Service): void {
    if (this.toldOfOverrides) return;
    this.toldOfOverrides = true;
    this.log.warn(
      { service: id },
      "Envoy sent a descriptor with its own limit, which Weir ignores. Put it in the rule's overrides.",
    );
  }
}
