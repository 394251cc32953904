import { Fields, HttpRequest, problem, type Answer } from '@weir/http';
import { forwardsLeft, isLooping } from './forwarded-headers';

const validHost = /^(?:[\w.~%!$&'()*+;=-]+|\[[\da-f:.]+\])(?::\d*)?$/i;
const absoluteTarget = /^https?:\/\/([^/?#]*)\/?(.*)$/is;

export const isValidHost = (host: string): boolean => validHost.test(host);

function hasValidHost(request: HttpRequest): boolean {
  const host = request.header('host');
  return host === undefined ? request.version === '1.0' : isValidHost(host);
}

/** A target such as `http://host/path` becomes a path, and its host replaces the `Host` header. */
export function inOriginForm(request: HttpRequest): HttpRequest {
  if (request.target.startsWith('/')) return request;
  const [, host, rest] = absoluteTarget.exec(request.target) ?? [];
  if (host === undefined || !hasValidHost(request)) return request;
  const others = request.fields.toList().filter((_, at) => request.fields.names[at >> 1] !== 'host');
  const fields = Fields.of(['Host', host, ...others]);
  return new HttpRequest(request.method, `/${rest}`, fields, request.peer, request.version);
}

/** The answer to a request that goes no further, whichever service it is for. */
export function screen(request: HttpRequest): Answer | undefined {
  const { method, target } = request;
  if (!hasValidHost(request)) return problem(400, 'The request needs exactly one valid Host header.');
  if (forwardsLeft(request) === 0 || (method === 'OPTIONS' && target === '*')) {
    return method === 'OPTIONS'
      ? { status: 200, headers: [], body: '' }
      : problem(501, 'Weir echoes no requests.');
  }
  if (!target.startsWith('/')) return problem(400, 'The target must be a path, or an http or https URL.');
  if (isLooping(request)) return problem(508, 'The upstream leads back to Weir.');
  return undefined;
}
