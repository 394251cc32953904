import { decodeJwt } from 'jose/jwt/decode';
import { describeLimits } from '../document/describe';
import type { JwtSource, Rate, Rule, ServicePolicy } from '../service-policy';
import { parseRange } from './address';
import { CallerCache } from './caller-cache';
import { formatCaller } from './caller-names';
import { userInClaims } from './claims';
import type { Mismatch } from './conditions';
import { factsOf, hostOf, type ExampleRequest } from './example-request';
import { rangeSetOf } from './range-map';
import { readingsOf } from './readings';
import { preflightMethodOf } from './request';
import { isProxying, Routes } from './routes';
import { RuleSet, type Match } from './rule-set';
import { IDENTITY_WARNINGS, RequestIdentity, type IdentityContext } from './request-identity';

export interface Explanation {
  service: string;
  /** Why the proxy wouldn't give the request to this service. The rules are explained all the same. */
  notRouted: string | undefined;
  /** The client, as a caller. */
  client: string;
  exempt: boolean;
  upstreams: readonly string[];
  /** In the order of the documents. */
  rules: RuleExplanation[];
  /** What was assumed, or is special about the request. */
  notes: string[];
}

export interface RuleExplanation {
  name: string;
  /** The service whose document holds the rule. */
  owner: string;
  mode: Rule['mode'];
  matches: boolean;
  /** Why it doesn't match. */
  reason: string | undefined;
  /** One for a rule that matches; more where servers disagree on who the caller is. */
  counts: CountExplanation[];
}

export interface CountExplanation {
  caller: string;
  /** The caller as people read it, with short fingerprints. */
  shownAs: string;
  /** The request lacks a believable value for `by`, so its address stands in. */
  fallback: boolean;
  /** The name of the override that gives the limit, or else its number. */
  override: string | undefined;
  /** In words: "60 a minute, up to 10 at once". */
  limit: string;
  rates: Rate[];
}

interface Entry {
  rule: Rule;
  owner: string;
}

/** What enforcement would make of a request, found by the code that enforces. */
export function explainRequest(
  policy: ServicePolicy,
  example: ExampleRequest,
  sharedQuotas: readonly ServicePolicy[] = [],
): Explanation {
  const request = factsOf(example);
  const notes = new Set<string>();
  const newIdentity = (): RequestIdentity => {
    const made = new RequestIdentity(request, policy, identityContextOf(example, notes));
    void made.verifyToken();
    return made;
  };
  const identity = newIdentity();
  const entries = [policy, ...sharedQuotas].flatMap(({ rules, service }) =>
    rules.map((rule) => ({ rule, owner: service })),
  );
  const ruleSet = new RuleSet(entries);
  const matches = ruleSet.match(identity, []);
  const mismatches = ruleSet.mismatches(identity);
  const upstreams = ruleSet.upstreamsFor(identity, matches) ?? policy.upstreams;
  const exempt = rangeSetOf(policy.exempt.map(parseRange)).covers(identity.address().address);

  const rules = ruleSet.rules.map((compiled): RuleExplanation => {
    const { rule, owner } = compiled.entry;
    const mismatch = mismatches.get(compiled);
    const own = exempt ? [] : matches.filter((match) => match.compiled === compiled);
    const counts = own.flatMap((match) => countsOf({ ...match, upstream: upstreams[0] }, newIdentity()));
    return {
      name: rule.name,
      owner,
      mode: rule.mode,
      matches: !mismatch,
      reason: mismatch && reasonFor(mismatch, rule),
      counts: [...new Map(counts.map((count) => [count.caller, count])).values()],
    };
  });

  if (policy.user && 'header' in policy.user && request.header(policy.user.header)) {
    notes.add(
      `${policy.user.header} is believed here; a data plane believes it only from WEIR_TRUSTED_PROXIES.`,
    );
  }
  if (preflightMethodOf(request)) notes.add('This is a CORS preflight. Preflights are counted apart.');
  if (readingsOf(request.target).length > 1) {
    notes.add('Servers disagree on what this path means. A rule applies if it fits any of the readings.');
  }
  return {
    service: policy.service,
    notRouted: whyNotRouted(policy, example, upstreams),
    client: identity.address().name,
    exempt,
    upstreams,
    rules,
    notes: [...notes],
  };
}

function identityContextOf(
  { plan, location = 'default' }: ExampleRequest,
  notes: Set<string>,
): IdentityContext {
  return {
    callers: new CallerCache(),
    trustedProxies: rangeSetOf([]),
    location,
    now: Date.now,
    userOfToken: (source, token) => {
      const user = claimedUser(source, token);
      if (user) notes.add('The token is taken at its word here; a data plane verifies it first.');
      return user;
    },
    membershipOf: () => ({ plan: plan?.toLowerCase(), account: undefined }),
  };
}

function claimedUser({ claim }: JwtSource, token: string): string | undefined {
  try {
    return userInClaims(decodeJwt(token), claim);
  } catch {
    return undefined;
  }
}

function countsOf(match: Match<Entry>, identity: RequestIdentity): CountExplanation[] {
  const { entry, countedBy, overrides } = match.compiled;
  const firstValue = countedBy.firstValue(identity, match);
  const index = overrides.indexFor(identity, firstValue);
  const override = entry.rule.overrides[index];
  const rates = override?.limits ?? entry.rule.limits;
  const caller = countedBy.caller(identity, match, firstValue).name;
  const count = {
    caller,
    shownAs: formatCaller(caller),
    fallback: (identity.warnings & IDENTITY_WARNINGS['missing-caller']) !== 0,
    override: override && (override.name ?? String(index + 1)),
    limit: describeLimits(rates, entry.rule.unit),
    rates,
  };
  return [count, ...(identity.alternative ? countsOf(match, identity.alternative) : [])];
}

function reasonFor(mismatch: Mismatch, { match }: Rule): string {
  switch (mismatch.on) {
    case 'path':
      return `the path doesn't fit ${match.path}`;
    case 'method':
      return `the method isn't ${match.methods?.join(' or ')}`;
    case 'except':
      return 'the path is one of its exceptions';
    case 'header':
    case 'attribute': {
      const expected = (mismatch.on === 'header' ? match.headers : match.attributes)[mismatch.name] ?? '';
      return `the ${mismatch.on} ${mismatch.name} isn't ${formatCaller(expected)}`;
    }
  }
}

function whyNotRouted(
  policy: ServicePolicy,
  example: ExampleRequest,
  upstreams: readonly string[],
): string | undefined {
  if (!isProxying(policy)) return 'it has no upstream, so only the decision service applies its rules';
  const host = hostOf(example) ?? policy.hosts[0] ?? '';
  const routes = new Routes<true>();
  routes.add(policy, true);
  if (routes.find(host, policy.pathPrefix).length === 0) return `the host isn't ${policy.hosts.join(' or ')}`;
  if (routes.find(host, factsOf(example).target).length === 0)
    return `the path isn't under ${policy.pathPrefix}`;
  return upstreams.length === 0 ? 'neither the service nor a matching rule names an upstream' : undefined;
}
