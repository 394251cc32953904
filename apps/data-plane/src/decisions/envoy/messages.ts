import protobuf from 'protobufjs';
import { PREFIX_BYTES } from './message-reader';
import protoText from './rate-limit.proto';

export interface Pair {
  key: string;
  value: string;
}

export interface Descriptor {
  entries: Pair[];
  limit: object | null;
  hitsAddend: { value: protobuf.Long | number } | null;
  isNegativeHits: boolean;
}

export interface RateLimitRequest {
  domain: string;
  descriptors: Descriptor[];
  hitsAddend: number;
}

// Enums are given as numbers: converting names would copy every response.
export const Code = { OK: 1, OVER_LIMIT: 2 } as const;
export const Unit = { UNKNOWN: 0, SECOND: 1, MINUTE: 2, HOUR: 3, DAY: 4, MONTH: 5, WEEK: 7 } as const;

export interface DescriptorStatus {
  code: number;
  currentLimit?: { requestsPerUnit: number; unit: number; name: string };
  limitRemaining?: number;
  durationUntilReset?: { seconds: number; nanos: number };
}

export interface RateLimitResponse {
  overallCode: number;
  statuses: DescriptorStatus[];
  responseHeadersToAdd: Pair[];
  rawBody?: Buffer;
}

export const SHOULD_RATE_LIMIT = '/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit';

const { root } = protobuf.parse(protoText);
const requestType = root.lookupType('RateLimitRequest');
const responseType = root.lookupType('RateLimitResponse');

export function decodeRequest(bytes: Buffer): RateLimitRequest {
  return requestType.decode(bytes) as unknown as RateLimitRequest;
}

/** A 64-bit field as the nearest number. */
export function numberOf(value: protobuf.Long | number): number {
  return protobuf.util.LongBits.from(value).toNumber(true);
}

/** The response behind its gRPC prefix, which is written as five zeros and then given the length. */
export function encodeResponse(response: RateLimitResponse): Buffer {
  const writer = protobuf.Writer.create().bool(false).fixed32(0);
  const bytes = responseType.encode(response, writer).finish() as Buffer;
  bytes.writeUInt32BE(bytes.length - PREFIX_BYTES, 1);
  return bytes;
}
