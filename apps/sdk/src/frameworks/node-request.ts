import type { StatedFacts } from '@weir/engine';
import type { RequestBody } from '@weir/policy';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { AppRequest, Content } from '../core/app-request';
import { fieldsOf } from './multipart-fields';
import { peekBody } from './peek-body';

/** What Express's and Fastify's requests have in common. */
export interface FrameworkRequest {
  readonly ip?: string;
  /** The whole target, also inside a mounted router. */
  readonly originalUrl?: string;
  readonly body?: unknown;
}

/**
 * Express sets the prototype of each request, which gives each a hidden class of its own. `request.name` then misses
 * V8's inline caches every time, and takes ten times as long as this lookup, which uses none.
 */
export const read = Reflect.get as <Target extends object, Name extends keyof Target>(
  target: Target,
  name: Name,
) => Target[Name];

/** Node takes the socket from a request whose body the application has stopped reading, as by a `break`. */
export function socketOf(request: IncomingMessage, response: ServerResponse): Socket | null {
  return read(request, 'socket') ?? response.socket;
}

/** A framework finds the address through the request's socket, so one that has lost it gets it back for a moment. */
function ipOf(own: FrameworkRequest, request: IncomingMessage, socket: Socket): string | undefined {
  if (read(request, 'socket') === socket) return read(own, 'ip');
  request.socket = socket;
  try {
    return own.ip;
  } finally {
    (request as { socket: Socket | null }).socket = null;
  }
}

/** A request of `node:http`, or of the compatibility API of `node:http2`. */
export class NodeRequest implements AppRequest {
  readonly method: string;
  readonly target: string;
  readonly peer: string;
  /** No upstream is needed. Whether the peer is believed is a matter of `isFromTrustedProxy`. */
  readonly peerIsGateway = true;
  readonly ip: string | undefined;
  readonly isFromTrustedProxy: boolean;
  stated: StatedFacts | undefined = undefined;
  body: RequestBody | undefined = undefined;
  private readonly headers: IncomingMessage['headers'];

  constructor(
    private readonly own: FrameworkRequest,
    private readonly raw: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    this.method = read(raw, 'method')!;
    this.target = read(own, 'originalUrl') ?? raw.url!;
    this.headers = read(raw, 'headers');
    const socket = socketOf(raw, response);
    this.peer = socket?.remoteAddress ?? '';
    const ip = socket ? ipOf(own, raw, socket) : undefined;
    this.ip = ip === this.peer ? undefined : ip;
    this.isFromTrustedProxy = this.ip !== undefined && this.headers['x-forwarded-for'] !== undefined;
  }

  get hasBody(): boolean {
    const { headers, method } = this;
    const length = headers['content-length'];
    if (length !== undefined) return length !== '0';
    // HTTP/2 need not announce a body.
    return headers['transfer-encoding'] !== undefined || (method !== 'GET' && method !== 'HEAD');
  }

  header(name: string): string | undefined {
    const value: unknown = this.headers[name] ?? (name === 'host' ? this.headers[':authority'] : undefined);
    if (typeof value === 'string' || value === undefined) return value;
    return Array.isArray(value) ? value.join(', ') : typeof value === 'number' ? `${value}` : undefined;
  }

  headerNames(): string[] {
    return Object.keys(this.headers).map((name) => (name === ':authority' ? 'host' : name));
  }

  headerLines(name: string): readonly string[] {
    const value = this.header(name);
    if (!value?.includes(',')) return value === undefined ? [] : [value];
    const { rawHeaders = [] } = this.raw;
    const lines = rawHeaders.filter((_, at) => at % 2 === 1 && rawHeaders[at - 1]!.toLowerCase() === name);
    // The application may have rewritten the header.
    return lines.join(', ') === value ? lines : [value];
  }

  async readContent(mayHold: (size: number) => boolean): Promise<Content> {
    const { raw } = this;
    if (!raw.readableDidRead && !raw.readableEnded) return peekBody(raw, this.response, mayHold);
    const { body } = this.own;
    if (body === undefined) return raw.readableDidRead ? 'lost' : { bytes: Buffer.alloc(0), isDecoded: true };
    if (typeof body === 'string') return { bytes: Buffer.from(body), isDecoded: true };
    if (Buffer.isBuffer(body)) return { bytes: body, isDecoded: true };
    return { parsed: /^\s*multipart\//i.test(this.header('content-type') ?? '') ? fieldsOf(body) : body };
  }
}
