import { Fields, HttpRequest, problem, type Answer } from '@weir/http';
import { forwardsLeft, isLooping, type Arrival } from './forwarded-headers';

const validHost = /^(?:[\w.~%!$&'()*+;=-]+|\[[\da-f:.]+\])(?::\d*)?$/i;
const absoluteTarget = /^https?:\/\/([^/?#]*)\/?(.*)$/is;

function hasValidHost(request: HttpRequest, version: string): boolean {
  const host = request.header('host');
  return host === undefined ? version === '1.0' : validHost.test(host);
}

/** A target such as `http://host/path` becomes a path, and its host replaces the `Host` header. */
export function inOriginForm(request: HttpRequest, version: string): HttpRequest {
  const [, host, rest] = absoluteTarget.exec(request.target) ?? [];
  if (host === undefined || !hasValidHost(request, version)) return request;
  const { names, list } = request.fields;
  const others = list.filter((_, at) => names[at >> 1] !== 'host');
  return new HttpRequest(request.method, `/${rest}`, new Fields(['Host', host, ...others]), request.peer);
}

/** The answer to a request that goes no further, whichever service it is for. */
export function screen(request: HttpRequest, { version }: Arrival): Answer | undefined {
  const { method, target } = request;
  const coding = request.header('transfer-encoding');
  if (coding !== undefined && version === '1.0') {
    // Whatever stands in front of Weir may have ended this request elsewhere, so nothing after it is read.
    return problem(400, 'HTTP/1.0 has no Transfer-Encoding.', ['Connection', 'close']);
  }
  if (!hasValidHost(request, version))
    return problem(400, 'The request needs exactly one valid Host header.');
  if (forwardsLeft(request) === 0 || (method === 'OPTIONS' && target === '*')) {
    return method === 'OPTIONS'
      ? { status: 200, headers: [], body: '' }
      : problem(501, 'Weir echoes no requests.');
  }
  if (!target.startsWith('/')) return problem(400, 'The target must be a path, or an http or https URL.');
  if (coding !== undefined && coding.toLowerCase() !== 'chunked') {
    return problem(501, 'The only transfer coding that Weir reads is chunked.');
  }
  if (isLooping(request)) return problem(508, 'The upstream leads back to Weir.');
  return undefined;
}
