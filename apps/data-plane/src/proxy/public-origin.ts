// An upstream builds its URLs from the address that it was called by, which means nothing to the client.
import { Fields, type HttpRequest } from '@weir/http';
import type { ProxyContext } from './proxy-context';
import { isValidHost } from './screening';

/** The scheme and authority of a URL, at the start of a value, after `Refresh`'s delay, or in `Link`'s brackets. */
const ORIGIN = /((?:https?:)?\/\/[^/?#\s"'<>\\]+)/.source;
const AT_START = new RegExp(`^()${ORIGIN}`, 'i');
const IN_REFRESH = new RegExp(`^([\\d.]+[;,\\s]+(?:url\\s*=\\s*)?["']?)${ORIGIN}`, 'i');
const IN_LINK = new RegExp(`(<)${ORIGIN}`, 'gi');
const COOKIE_DOMAIN = /;\s*domain\s*=\s*\.?([^;\s]+)\s*(?=;|$)/gi;

function patternFor(name: string): RegExp | undefined {
  switch (name) {
    case 'location':
    case 'content-location':
      return AT_START;
    case 'refresh':
      return IN_REFRESH;
    case 'link':
      return IN_LINK;
    case 'set-cookie':
      return COOKIE_DOMAIN;
    default:
      return undefined;
  }
}

const parsed = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);
const portOf = ({ port, protocol }: URL): string => port || (protocol === 'https:' ? '443' : '80');

/** As the client called it. A chain of proxies lists the first one's values first. */
function publicOriginOf(request: HttpRequest, { engine, scheme }: ProxyContext): URL | undefined {
  const believed = (name: string): string | undefined =>
    engine.trusts(request.peer) ? request.header(name)?.split(',')[0]!.trim() : undefined;
  const host = [believed('x-forwarded-host'), request.header('host')].find((one) => one && isValidHost(one));
  const said = believed('x-forwarded-proto')?.toLowerCase();
  return host ? parsed(`${said === 'http' || said === 'https' ? said : scheme}://${host}`) : undefined;
}

function namesUpstream(url: URL, upstream: URL, publicOrigin: URL | undefined): boolean {
  // An upstream that reads X-Forwarded-Proto gives its own host the public scheme.
  if (url.host === upstream.host) return [upstream.protocol, publicOrigin?.protocol].includes(url.protocol);
  // One that is told the public host adds its own scheme and port. But https on 443 is an upgrade that it means.
  const isOwnPort = url.protocol === upstream.protocol && portOf(url) === portOf(upstream);
  return url.hostname === publicOrigin?.hostname && isOwnPort && portOf(url) !== '443';
}

/** What stands for the origin in a relative URL. `//host` and its like would lead to another host. */
function rootBefore(rest: string): string {
  const root = rest.startsWith('/') ? '' : '/';
  return /^\/[/\\\t]/.test(root + rest) ? `/.${root}` : root;
}

/** Without a public origin, as for a client that sent no `Host`, URLs become relative. */
function rewritten(
  value: string,
  pattern: RegExp,
  upstreams: readonly URL[],
  publicOrigin: URL | undefined,
): string {
  if (pattern === COOKIE_DOMAIN) {
    // Without a domain, a cookie belongs to the host that the client called.
    return value.replace(pattern, (attribute, written: string) => {
      const domain = written.toLowerCase();
      const coversPublicHost = `.${publicOrigin?.hostname ?? ''}`.endsWith(`.${domain}`);
      return !coversPublicHost && upstreams.some(({ hostname }) => hostname === domain) ? '' : attribute;
    });
  }
  return value.replace(pattern, (whole, before: string, origin: string, at: number) => {
    const url = parsed(origin.startsWith('//') ? (publicOrigin?.protocol ?? 'http:') + origin : origin);
    const isUpstream = url && upstreams.some((upstream) => namesUpstream(url, upstream, publicOrigin));
    return isUpstream ? before + (publicOrigin?.origin ?? rootBefore(value.slice(at + whole.length))) : whole;
  });
}

/** A response's fields, with the public origin wherever they name one of `upstreams`. */
export function withPublicOrigin(
  fields: Fields,
  request: HttpRequest,
  upstreams: readonly string[],
  proxy: ProxyContext,
): Fields {
  const { names } = fields;
  let changed: { list: string[]; origin: URL | undefined; upstreams: URL[] } | undefined;
  for (let index = 0; index < names.length; index++) {
    const pattern = patternFor(names[index]!);
    if (pattern === undefined) continue;
    const value = fields.valueAt(index);
    if (value.search(pattern) === -1) continue;
    changed ??= {
      list: fields.toList(),
      origin: publicOriginOf(request, proxy),
      upstreams: upstreams.map((origin) => new URL(origin)),
    };
    changed.list[2 * index + 1] = rewritten(value, pattern, changed.upstreams, changed.origin);
  }
  return changed ? Fields.of(changed.list) : fields;
}
