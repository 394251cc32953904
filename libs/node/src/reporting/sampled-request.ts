import type { SampledRequest } from '@weir/contracts';
import type { Service } from '@weir/engine';
import { namedBy } from '@weir/insight';
import {
  concealPath,
  detached,
  formatAddress,
  isSecretHeader,
  ownValue,
  preflightMethodOf,
  type RequestIdentity,
} from '@weir/policy';

const MAX_TEXT = 512;

export interface NamedFacts {
  headers: string[];
  attributes: string[];
}

export function factsNamedBy(service: Service): NamedFacts {
  const rules = service.rules.map(({ rule }) => rule);
  return { headers: namedBy(rules, 'header'), attributes: namedBy(rules, 'attribute') };
}

/** Envoy's own address says nothing of a descriptor's caller. */
export function hasAddress({ request }: RequestIdentity, isDescriptor: boolean): boolean {
  return !isDescriptor || Boolean(request.stated?.ip);
}

/** What the sample keeps of a request. */
export function sampledRequest(
  identity: RequestIdentity,
  isDescriptor: boolean,
  named: NamedFacts,
  atMs: number,
): SampledRequest {
  const { method, target, stated } = identity.request;
  const address = hasAddress(identity, isDescriptor) ? identity.address().address : undefined;
  return {
    atMs,
    method: method && kept(method),
    path: target && detached(concealPath(target)),
    ip: address === undefined ? undefined : formatAddress(address),
    user: identity.user()?.name.slice('user:'.length),
    key: identity.apiKey()?.name.slice('apiKey:'.length),
    headers: listed([
      ...valuesOf(named.headers, (name) => headerOf(identity, name)),
      ...preflightOf(identity),
    ]),
    attributes: listed(valuesOf(named.attributes, (name) => ownValue(stated?.attributes, name))),
    cost: stated?.cost,
    isDescriptor: isDescriptor || undefined,
  };
}

/** About how many usual requests it weighs. */
export function loadOf({
  method = '',
  path = '',
  user = '',
  headers = [],
  attributes = [],
}: SampledRequest): number {
  let length = method.length + path.length + user.length;
  for (const [name, value] of [...headers, ...attributes]) length += name.length + value.length;
  return 1 + Math.floor(length / 200);
}

function headerOf(identity: RequestIdentity, name: string): string | undefined {
  const value = identity.header(name);
  const isSecret = value && isSecretHeader(name, identity.policy.apiKey);
  return isSecret ? identity.identityContext.callers.byValue('', value, true).name : value;
}

/** The headers that make a request a preflight, which is counted apart. */
function preflightOf({ request }: RequestIdentity): [string, string][] {
  const method = preflightMethodOf(request);
  if (method === undefined) return [];
  return [
    ['origin', 'null'],
    ['access-control-request-method', kept(method)],
  ];
}

function valuesOf(names: string[], read: (name: string) => string | undefined): [string, string][] {
  return names.flatMap((name) => {
    const value = read(name);
    return value === undefined ? [] : [[name, kept(value)] as [string, string]];
  });
}

function kept(text: string): string {
  return detached(text.slice(0, MAX_TEXT));
}

function listed<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
