// A quota document resolved for use: defaults filled in, limits and times parsed, names in one spelling.

export type Algorithm = 'token-bucket' | 'fixed-window' | 'sliding-window' | 'sliding-log' | 'leaky-bucket';

export interface Rate {
  amount: number;
  /** For a calendar month, 31 days: the longest that it can be. */
  windowMs: number;
  calendarMonth: boolean;
  burst: number;
}

/** One part of a rule's `by`. Header names are in lower case. */
export type CallerSource =
  | { kind: 'ip' | 'user' | 'apiKey' | 'account' | 'all' | 'upstream' }
  | { kind: 'header' | 'param' | 'attribute'; name: string };

/** Fits a request when every condition that it has does. */
export interface Override {
  name?: string;
  /** Values of the rule's first `by`: secrets as `sha256:HEX`, addresses possibly as ranges. */
  callers?: string[];
  plans?: string[];
  locations?: string[];
  untilMs?: number;
  /** Empty means unlimited. */
  limits: Rate[];
}

export interface RuleMatch {
  /** In upper case. Absent: any. */
  methods?: string[];
  /** A path pattern. Absent: any. */
  path?: string;
  except: string[];
  /** By lower-case name. A value is as written, or `sha256:HEX` for a header that carries secrets. */
  headers: Record<string, string>;
  attributes: Record<string, string>;
}

export interface Rule {
  name: string;
  match: RuleMatch;
  by: CallerSource[];
  /** Empty means unlimited. */
  limits: Rate[];
  cost: number;
  algorithm: Algorithm;
  mode: 'enforce' | 'shadow';
  onStoreFailure: 'local' | 'allow' | 'deny';
  maxWaitMs: number;
  upstreams: string[];
  /** What a metered rule counts. Absent: requests. */
  unit?: string;
  /** The upstream's response header, in lower case, that tells a metered rule's cost. */
  costHeader?: string;
  overrides: Override[];
}

export type ApiKeySource = { header: string } | { query: string } | { bearer: true };

export interface JwtSource {
  jwksUrl: string;
  issuer?: string;
  audience?: string;
  claim: string;
}

export type UserSource = { header: string } | { jwt: JwtSource };

export interface ServicePolicy {
  service: string;
  /** In canonical form. Empty: any host that no other service names. */
  hosts: string[];
  pathPrefix: string;
  /** Origins, such as `http://127.0.0.1:9000`. */
  upstreams: string[];
  /** How long an upstream may stay silent before its answer begins. */
  upstreamTimeoutMs: number;
  preserveHost: boolean;
  /** The domains of Envoy's calls that it answers, beside its own name. */
  envoyDomains: string[];
  apiKey: ApiKeySource;
  user?: UserSource;
  exempt: string[];
  corsOrigins: string[];
  /** Set on a shared quota: the services of its tenant that it adds its rules to. */
  appliesTo?: string[] | 'all';
  rules: Rule[];
}
