import type { Check } from '@weir/contracts';
import type { RequestFacts, StatedFacts } from '@weir/engine';
import { EMPTY_BODY, type RequestBody } from '@weir/policy';
import { bodyOf, NO_BODY } from './sdk-checks';

function headersOf({ headers }: Check): Map<string, string[]> {
  const byName = new Map<string, string[]>();
  for (const [written, value] of Object.entries(headers ?? {})) {
    if (value === null || value === undefined) continue;
    const name = written.toLowerCase();
    // As in an HTTP message, the space around a value is no part of it.
    const lines = [byName.get(name) ?? [], value].flat().map((line) => String(line).trim());
    byName.set(name, lines);
  }
  return byName;
}

function attributesOf({ attributes }: Pick<Check, 'attributes'>): Record<string, string> | undefined {
  if (!attributes) return undefined;
  const given = Object.entries(attributes).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}

function bodyIn({ sdk }: Check): RequestBody {
  if (!sdk || sdk.body === 'lost') return EMPTY_BODY;
  return typeof sdk.body === 'object' ? bodyOf(sdk.body) : NO_BODY;
}

export function statedIn(check: Omit<Check, 'service'>, peerIsClient: boolean): StatedFacts {
  return {
    ip: check.ip || undefined,
    peerIsClient,
    user: check.user?.toString() || undefined,
    apiKey: check.apiKey || undefined,
    plan: check.plan || undefined,
    attributes: attributesOf(check),
    cost: check.cost ?? undefined,
    costs: check.costs ?? undefined,
  };
}

/** `peer` stands in for an `ip` that the check leaves out. */
export function factsOf(check: Check, peer: string): RequestFacts {
  const headers = check.headers ? headersOf(check) : undefined;
  return {
    method: check.method?.toUpperCase() || undefined,
    target: check.path || undefined,
    peer: check.sdk?.peer ?? peer,
    peerIsGateway: true,
    header: (name) => headers?.get(name)?.join(', '),
    headerLines: (name) => headers?.get(name) ?? [],
    body: bodyIn(check),
    stated: statedIn(check, check.sdk?.peer !== undefined),
  };
}
