import { describeDuration } from '../document/describe';
import type { IdentityDocument, QuotaDocument } from '../document/schema';
import type { ApiKeySource, JwtSource, ServicePolicy, UserSource } from '../service-policy';
import type { Change } from './change';
import { replacement, setChange, without, type FieldComparison } from './comparison';
import { same } from './same';

/** The keys of all members of a union. */
type AnyKey<Union> = Union extends unknown ? keyof Union : never;
type JwtDocument = Extract<IdentityDocument['user'], { jwt: unknown }>['jwt'];

function describeApiKey(source: ApiKeySource): string {
  const words: Record<AnyKey<IdentityDocument['apiKey']>, string | false> = {
    header: 'header' in source && `header ${source.header}`,
    query: 'query' in source && `query ${source.query}`,
    bearer: 'bearer' in source && 'bearer token',
  };
  return Object.values(words).filter(Boolean).join('');
}

function describeJwt({ claim, jwksUrl, issuer = 'anybody', audience = 'anybody' }: JwtSource): string {
  const words: Record<keyof JwtDocument, string> = {
    claim: `claim ${claim} of a JWT`,
    issuer: `from ${issuer}`,
    audience: `for ${audience},`,
    jwksUrl: `with keys at ${jwksUrl}`,
  };
  return Object.values(words).join(' ');
}

function describeUser(source: UserSource | undefined): string {
  if (!source) return 'none';
  const words: Record<AnyKey<IdentityDocument['user']>, string | false> = {
    header: 'header' in source && `header ${source.header}`,
    jwt: 'jwt' in source && describeJwt(source.jwt),
  };
  return Object.values(words).filter(Boolean).join('');
}

/** `$schema` is not saved, and `rules` have a table of their own. */
type ServiceField =
  Exclude<keyof QuotaDocument, '$schema' | 'rules' | 'identity'> | `identity.${keyof IdentityDocument}`;

const serviceFields: Record<ServiceField, FieldComparison<ServicePolicy>> = {
  service: replacement(({ service }) => service),
  appliesTo: setChange(
    ({ appliesTo = [] }) => (appliesTo === 'all' ? undefined : appliesTo),
    'every service',
  ),
  hosts: setChange(({ hosts }) => hosts),
  pathPrefix: replacement(({ pathPrefix }) => pathPrefix),
  upstream: setChange(({ upstreams }) => upstreams),
  upstreamTimeout: replacement(({ upstreamTimeoutMs }) => upstreamTimeoutMs, describeDuration),
  preserveHost: replacement(({ preserveHost }) => preserveHost),
  envoyDomains: setChange(({ envoyDomains }) => envoyDomains),
  'identity.apiKey': replacement(({ apiKey }) => apiKey, describeApiKey),
  'identity.user': replacement(({ user }) => user, describeUser),
  exempt: setChange(({ exempt }) => exempt),
  corsOrigins: setChange(({ corsOrigins }) => corsOrigins),
};

export function serviceChanges(before: ServicePolicy, after: ServicePolicy): Change[] {
  return Object.entries(serviceFields).flatMap(([field, compare]): Change[] => {
    const text = compare(before, after);
    return text ? [{ kind: 'changed', field, text: `${field}: ${text}` }] : [];
  });
}

const upstreamsOf = (policy: ServicePolicy): string[] => [
  ...new Set([policy, ...policy.rules].flatMap(({ upstreams }) => upstreams)),
];

export function* upstreamWarnings(before: ServicePolicy, after: ServicePolicy): Generator<string> {
  for (const upstream of without(upstreamsOf(after), upstreamsOf(before))) {
    yield `New upstream ${upstream}: requests go there, with their credentials`;
  }
  if (before.upstreams.length > 0 && after.upstreams.length === 0) {
    yield 'The upstream is removed: the proxy answers 404 where no rule names one';
  }
}

export function* serviceWarnings(before: ServicePolicy, after: ServicePolicy): Generator<string> {
  const losesHosts =
    before.hosts.length === 0 ? after.hosts.length > 0 : without(before.hosts, after.hosts).length > 0;
  if (losesHosts || !`${before.pathPrefix}/`.startsWith(after.pathPrefix.replace(/\/?$/, '/'))) {
    yield 'The hosts or pathPrefix change: some requests may no longer reach this service';
  }
  for (const domain of without(before.envoyDomains, after.envoyDomains)) {
    yield `The domain ${domain} is removed: Envoy's calls to it fail, unless another service answers it`;
  }
  if (!same(before.apiKey, after.apiKey) || (before.user && !same(before.user, after.user))) {
    yield 'Callers are identified differently: whoever gets a new identity starts a new count';
  }
  const exempted = without(after.exempt, before.exempt);
  if (exempted.length > 0) yield `No rule counts requests from ${exempted.join(', ')} any more`;
}
