/** The gRPC status codes that Weir fails a call with. */
export const GrpcCode = {
  INVALID_ARGUMENT: 3,
  DEADLINE_EXCEEDED: 4,
  NOT_FOUND: 5,
  RESOURCE_EXHAUSTED: 8,
  UNIMPLEMENTED: 12,
  INTERNAL: 13,
  UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
} as const;

/** A failure whose code and message the caller may see. */
export class GrpcError extends Error {
  constructor(
    readonly code: (typeof GrpcCode)[keyof typeof GrpcCode],
    message: string,
  ) {
    super(message);
  }
}
