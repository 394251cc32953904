// The package's public types. They import nothing, so that their declarations stand alone.
// `types-agree.ts` holds them to the contracts.

/** `console`, and the loggers of pino, winston and Nest, all fit. */
export interface WeirLogger {
  error(message: string): unknown;
  warn(message: string): unknown;
  info?(message: string): unknown;
}

export interface WeirOptions {
  /** `name` in the tenant `default`, or `tenant/name`. A `config` with one service needs none. */
  service?: string;
  /** Where counts are shared. Without `config`, the SDK follows the control plane that publishes there. */
  redisUrl?: string;
  /** The path of a quota file or folder, a document as an object or as YAML, or a list of documents. */
  config?: string | object;
  /** The address of a node's decision service, such as `http://weir:8081`. */
  checkUrl?: string;
  /** That node's `WEIR_CHECK_TOKEN`. */
  token?: string;
  /** What becomes of a request that Weir can't decide. Default: `allow`. */
  onFailure?: 'allow' | 'deny';
  /** How long a decision waits for Redis (default 250) or for `checkUrl` (default 1,000). */
  timeoutMs?: number;
  /** With `checkUrl`: the longest that a request holds its slots. Default: 60. */
  holdSeconds?: number;
  /** The location's name, for rules that name one. Default: `default`. */
  location?: string;
  /** With `redisUrl`: a folder for the last good config and for ledger figures that are late. Default: none. */
  dataDirectory?: string;
  /** The only hosts that a `jwksUrl` may name, such as `id.example.com,10.0.0.0/8`. Default: any but link-local ones. */
  upstreamAllow?: string;
  /** Whether usage is reported to the control plane. Default: true. */
  usage?: boolean;
  /** Whether requests are sampled too, for impact and suggestions. Default: true. */
  sample?: boolean;
  /** Default: warnings and errors go to the console. `false` logs nothing. */
  logger?: WeirLogger | false;
}

/** Whole numbers by unit, such as `{ tokens: 512 }`. */
export type Costs = Record<string, number>;

/** What the application knows of a request. Each field stands in for what Weir would find by itself. */
export interface Identity {
  /** A string, a whole number, or an id with a `toString` of its own. */
  user?: string | number | bigint | { toString(): string } | null;
  apiKey?: string | null;
  /** In place of the plan in the caller's record. */
  plan?: string | null;
  ip?: string | null;
  attributes?: Record<string, string | number | boolean | null | undefined> | null;
  /** Replaces the cost under rules that count requests. 0 only looks. */
  cost?: number | null;
  /** Paid ahead under metered rules. */
  costs?: Costs | null;
}

export interface Check extends Identity {
  /** If given, the SDK's own. */
  service?: string;
  method?: string | null;
  path?: string | null;
  headers?: Record<string, string | number | string[] | null | undefined> | null;
  /** How long its slots are held if it is never finished. Default: 60. */
  holdSeconds?: number | null;
}

export interface Charge extends Omit<Check, 'holdSeconds'> {
  /** A repeated one counts once. */
  id?: string | number | null;
}

export interface CheckedLimit {
  rule: string;
  limit: number;
  /** 0 for a concurrent limit. */
  windowSeconds: number;
  remaining: number;
  resetMs: number;
  /** What a metered rule counts, or `concurrent-requests`. */
  unit?: string;
  /** What is left of the caller's ban under this rule. */
  bannedMs?: number;
}

export interface CheckResult {
  allowed: boolean;
  outcome: 'allowed' | 'refused' | 'blocked' | 'unavailable' | 'overloaded';
  /** 0 when allowed. Null where no wait is known to help. */
  retryAfterMs: number | null;
  /** How long to hold an allowed request, for a leaky bucket. */
  delayMs: number;
  /** The 20 most restrictive at most. `omittedLimits` says how many more applied. */
  limits: CheckedLimit[];
  omittedLimits?: number;
  /** For the client's answer, as the proxy would send them. */
  headers: Record<string, string>;
  /** The rest of the answer for a request that is not allowed. */
  status?: number;
  body?: string;
  /** Set where the request has something to finish. */
  ticket?: string;
  /** Finds the refusal in the console. */
  refusalId?: string;
  /** The units in `costs` that no matching rule counts. */
  unmatched?: string[];
  /** Set where Weir could not decide or record, so that `onFailure` gave the outcome. */
  failed?: true;
}

/** How a request has ended. */
export interface Finish {
  /** Leave it out if the client left first. */
  status?: number | null;
  /** The whole cost in each unit. */
  costs?: Costs | null;
}

export interface FinishResult {
  finished: boolean;
  outcome: 'finished' | 'expired' | 'invalid' | 'unavailable';
  /** The units in `costs` that none of the request's rules counts. */
  unmatched?: string[];
}

export interface Decision extends CheckResult {
  /** Frees the request's slots and settles its costs. A repeat counts once. Rejects only for a wrong field. */
  finish(finish?: Finish): Promise<FinishResult>;
}

export interface WeirStatus {
  /** False while `onFailure` decides. */
  ready: boolean;
  /** False while counting goes on without Redis. */
  storeAvailable: boolean;
  /** Where requests were not counted as the document says. With `checkUrl`, the node has them. */
  notices: { service: string; kind: string; message: string; count: number }[];
}

export interface Weir {
  /** Decides a request. Rejects only for a wrong field. */
  check(check?: Check): Promise<Decision>;
  /** Records a cost that is known only afterwards, into debt if need be. Rejects only for a wrong field. */
  charge(charge: Charge): Promise<CheckResult>;
  /** States the whole cost of a request that an adapter has admitted. Call it before the response ends. */
  setCosts(request: object, costs: Costs): void;
  status(): WeirStatus;
  /** Finishes running requests, returns leases, reports usage and disconnects. From then on `onFailure` decides. */
  close(): Promise<void>;
}

export interface RateLimitOptions<Request> {
  /** What it throws goes to the application's own handling of errors, and the request is not served. */
  identify?(
    this: void,
    request: Request,
  ): Identity | null | undefined | void | PromiseLike<Identity | null | undefined | void>;
  /** Whether to leave a request out of all rules and blocks. */
  skip?(this: void, request: Request): boolean | PromiseLike<boolean>;
  /** The cost of each request, under rules that count requests. */
  cost?: number;
}
