import { z } from 'zod';
import { pathPatternProblem, pathPrefixProblem } from '../matching';
import type { Algorithm, Rule } from '../service-policy';
import { formatCallerSource, httpToken, parseCallerSource } from '../values/caller-source';
import { parseEnvoyDomain } from '../values/envoy-domain';
import { isUnlimited, parseLimit } from '../values/limit';
import {
  parseAddressRange,
  parseCorsOrigin,
  parseHost,
  parseHttpUrl,
  parseUpstream,
} from '../values/network';
import { unwrap } from '../values/parsed';
import { parseMoment } from '../values/time';
import { boundedList, boundedRecord } from './bounded';
import {
  asFlag,
  choice,
  duration,
  expected,
  fields,
  flag,
  list,
  nameSchema,
  oneOrMany,
  text,
  textLike,
  wholeNumber,
} from './fields';

const algorithms = [
  'token-bucket',
  'fixed-window',
  'sliding-window',
  'sliding-log',
  'leaky-bucket',
] as const satisfies Algorithm[];

export const ruleDefaults = {
  cost: 1,
  algorithm: 'token-bucket',
  mode: 'enforce',
  onStoreFailure: 'local',
  maxWait: '5s',
} as const satisfies Partial<Rule> & { maxWait: string };

const aLimit = 'a limit, such as 10/s';
const headerName = textLike('the name of a header, such as x-api-key', httpToken);
const pathPattern = text('a path, such as /v1/users/*', (typed) => ({ problem: pathPatternProblem(typed) }));
const upstream = oneOrMany(text('a URL, such as http://127.0.0.1:9000', parseUpstream));

const rateWithBurst = fields(aLimit, {
  rate: text(aLimit, parseLimit),
  burst: wholeNumber(0).describe('How many may come at once. Default: the amount.').optional(),
});

const limit = oneOrMany(
  z.union([text(aLimit, (typed) => (isUnlimited(typed) ? {} : parseLimit(typed))), rateWithBurst]),
).describe('Such as 10/s, 100/5min, { rate: 60/min, burst: 10 } or unlimited. In a list, all apply.');

const callerSource = text('what to count by, such as ip, user or apiKey', parseCallerSource).transform(
  (typed) => formatCallerSource(unwrap(parseCallerSource(typed))),
);

const method = textLike('one HTTP method, such as GET; without methods, a rule takes all', /^[A-Za-z][\w-]*$/)
  .transform((typed) => typed.toUpperCase())
  .refine((name) => name !== 'ANY' && name !== 'ALL', 'To match every method, remove methods.');

/** Tells editors that an ID such as 42 needs no quotes. */
const requestValue = (what: string): z.ZodType<string> =>
  text(what).meta({ type: ['string', 'number', 'boolean'] });

const valuesByName = (name: z.ZodString): z.ZodType<Record<string, string>> =>
  boundedRecord(name, requestValue('the value to match'), 'Must be a mapping, such as { name: value }.');

const invalidName = 'Is not a valid name.';

const match = fields('a mapping, such as { methods: [GET], path: /v1/users/* }', {
  methods: list(method).optional(),
  path: pathPattern.describe('{name} takes one segment, and a final /* the rest.').optional(),
  except: list(pathPattern, { mayBeEmpty: true }).describe('Paths that the rule leaves out.').optional(),
  headers: valuesByName(z.string().regex(httpToken, invalidName)).optional(),
  attributes: valuesByName(z.string().min(1, invalidName)).describe('Values that a check states.').optional(),
});

export const overrideSchema = fields('an override, such as { callers: [alice], limit: 600/min }', {
  name: text('a name').optional(),
  callers: list(requestValue('a caller'))
    .describe('Values of the first `by`. Keys are saved as hashes.')
    .optional(),
  plans: list(text('the name of a plan')).optional(),
  locations: list(text('the name of a location')).optional(),
  limit,
  until: text('a time, such as 2030-01-31T00:00:00Z', parseMoment).describe('When it ends.').optional(),
});

export const ruleSchema = fields('a rule, with a name, by and limit', {
  name: nameSchema.describe('Counts belong to the name: a renamed rule starts afresh.'),
  match: match.describe('The requests that the rule counts. Default: all.').optional(),
  by: oneOrMany(callerSource).describe(
    'ip, user, apiKey, account, all, upstream, header:NAME, param:NAME, attribute:NAME, or a list.',
  ),
  limit,
  cost: wholeNumber(1).describe('What one request uses. Default: 1.').optional(),
  algorithm: choice(algorithms).describe('Default: token-bucket.').optional(),
  maxWait: duration(0).describe('The longest that a leaky bucket holds a request. Default: 5s.').optional(),
  mode: choice(['enforce', 'shadow']).describe('shadow counts and reports, but never refuses.').optional(),
  onStoreFailure: choice(['local', 'allow', 'deny'])
    .describe('While Redis is away. Default: local.')
    .optional(),
  unit: text('the name of a unit, such as tokens').describe('Counted in place of requests.').optional(),
  costHeader: headerName.describe("The upstream's response header that tells the cost.").optional(),
  upstream: upstream.describe("Serves this rule's requests in place of the service's upstream.").optional(),
  overrides: boundedList(overrideSchema, z.array(z.unknown(), expected('a list of overrides')))
    .describe("The first that fits replaces the rule's whole limit.")
    .optional(),
});

function oneOf<Shape extends z.ZodRawShape>(what: string, shape: Shape): z.ZodType<OneOf<Shape>> {
  return fields(what, shape)
    .partial()
    .refine((given) => Object.values(given).filter(Boolean).length === 1, {
      error: `Must be exactly one of ${what}.`,
      when: ({ issues }) => issues.length === 0,
    }) as z.ZodType as z.ZodType<OneOf<Shape>>;
}
type OneOf<Shape extends z.ZodRawShape> = {
  [Key in keyof Shape]: Record<Key, z.output<Shape[Key]>>;
}[keyof Shape];

const identity = fields('a mapping, such as { user: { header: x-user-id } }', {
  apiKey: oneOf('{ header: NAME }, { query: NAME } or { bearer: true }', {
    header: headerName,
    query: text('the name of a query parameter'),
    bearer: z.preprocess(asFlag, z.literal(true, 'Can only be true. Remove it to use a header.')),
  })
    .describe('Where requests carry their API key. Default: the header x-api-key.')
    .optional(),
  user: oneOf('{ header: NAME } or { jwt: { jwksUrl: URL } }', {
    header: headerName,
    jwt: fields('a mapping with jwksUrl, issuer, audience and claim', {
      jwksUrl: text('the URL of the signing keys', parseHttpUrl),
      issuer: text('the issuer').optional(),
      audience: text('the audience').optional(),
      claim: text('the name of a claim').describe('Default: sub.').optional(),
    }),
  })
    .describe('Where requests carry their user. A header is believed only from a trusted proxy.')
    .optional(),
});

const mayBeEmpty = { mayBeEmpty: true };

export const documentSchema = fields('a quota document, with a service and rules', {
  $schema: text('the address of the JSON Schema').optional(),
  service: nameSchema,
  appliesTo: oneOrMany(nameSchema)
    .transform((names) => (Array.isArray(names) ? names : /^all$/i.test(names) ? ('all' as const) : [names]))
    .describe('Makes this a shared quota: the services that get its rules, or all.')
    .optional(),
  hosts: list(text('a host name', parseHost), mayBeEmpty)
    .describe('Default: any host that no other service names.')
    .optional(),
  pathPrefix: text('a path, such as /v1', (typed) => ({ problem: pathPrefixProblem(typed) }))
    .describe('Default: /. It is not stripped.')
    .optional(),
  upstream: upstream
    .describe('Where requests go. Without one, only the decision service uses this.')
    .optional(),
  upstreamTimeout: duration(1).describe('How long an upstream may stay silent. Default: 30s.').optional(),
  preserveHost: flag.describe("Sends the client's Host to the upstream. Default: false.").optional(),
  envoyDomains: list(text('a domain, such as default/eg/http', parseEnvoyDomain), mayBeEmpty)
    .describe("The domains of Envoy's rate limit calls that this service answers, beside its own name.")
    .optional(),
  identity: identity.optional(),
  exempt: list(text('an address or a range', parseAddressRange), mayBeEmpty)
    .describe('Client addresses that no rule counts.')
    .optional(),
  corsOrigins: list(text('an origin', parseCorsOrigin), mayBeEmpty)
    .describe('Origins that may read a refusal and its headers.')
    .optional(),
  rules: z
    .preprocess(
      (rules) => rules ?? [],
      boundedList(ruleSchema, z.array(z.unknown(), expected('a list of rules, each starting with "- "'))),
    )
    .describe('Every matching rule applies.')
    .default(() => []),
});

/** A valid quota document as its author wrote it, but with secrets fingerprinted. Plain JSON. */
export type QuotaDocument = z.output<typeof documentSchema>;
export type RuleDocument = z.output<typeof ruleSchema>;
export type OverrideDocument = z.output<typeof overrideSchema>;
export type LimitDocument = z.output<typeof limit>;
export type RateDocument = z.output<typeof rateWithBurst>;
export type MatchDocument = z.output<typeof match>;
export type IdentityDocument = z.output<typeof identity>;
