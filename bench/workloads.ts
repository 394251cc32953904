export interface Workload {
  title: string;
  /** Its rule's name, and the part of the path that picks the rule. */
  rule: string;
  callers: number;
  amount: number;
  windowSeconds: number;
  /** Whether its callers ask for more than the limit. */
  floods?: boolean;
  /** The Nth caller comes 1/N as often as the first. Otherwise they come in turn. */
  skewed?: boolean;
}

export const BUSY: Workload = {
  title: '100 callers',
  rule: 'busy',
  callers: 100,
  amount: 10_000_000,
  windowSeconds: 60,
};

/** The limit refills slowly enough for every caller's counter to stay in Redis. */
export const MANY: Workload = {
  title: '100,000 callers',
  rule: 'many',
  callers: 100_000,
  amount: 1000,
  windowSeconds: 3600,
};

export const FLOOD: Workload = {
  title: 'flood',
  rule: 'flood',
  callers: 100,
  amount: 3,
  windowSeconds: 1,
  floods: true,
};

/** The mix's callers when they are too many for leases. */
export const CROWD: Workload = { ...MANY, title: '20,000 callers', callers: 20_000 };

/** One for each rule. */
export const WORKLOADS = [BUSY, MANY, FLOOD];

export const SERVICE = 'bench';

/** Callers are numbered from here, so that all keys have one length. */
export const FIRST_CALLER = 100_000_000;

export const keyOf = (caller: number | string): string => `key-5f3a9c1e7b2d4068-${caller}`;
export const hostOf = (service: string): string => `${service}.example.com`;
export const pathOf = ({ rule }: Workload): string => `/v1/${rule}/42`;

export type BenchmarkDocument = { service: string; rules: object[]; [field: string]: unknown };

export function ruleOf({ rule, amount, windowSeconds }: Workload): object {
  const match = { methods: ['GET', 'POST'], path: `/v1/${rule}/*` };
  return { name: rule, match, by: 'apiKey', limit: `${amount}/${windowSeconds}s` };
}

/** Ten rules, of which each workload meets one. */
export function quotaDocument(upstream?: string): BenchmarkDocument {
  const others = Array.from({ length: 7 }, (_, index) => ({ ...MANY, rule: `other-${index}` }));
  return {
    service: SERVICE,
    hosts: [hostOf(SERVICE)],
    upstream,
    rules: [...WORKLOADS, ...others].map(ruleOf),
  };
}
