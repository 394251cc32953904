import type { CallerRecord } from '@weir/engine';
import { relatedPolicies, recordsLess } from '@weir/insight';
import { resolveDocument, type QuotaDocument, type ServicePolicy } from '@weir/policy';
import type { Transaction } from '../database/database';
import { Problem } from '../http/problem';
import { findService, liveNumber, readDocument, type ServiceKey } from '../versions/version-store';
import { SAMPLE_AGE_MS } from './periods';

const RECORDS_A_READ = 5000;

export interface LiveService {
  version: number;
  document: QuotaDocument;
  policy: ServicePolicy;
}

function resolve({ config }: { config: string }): ServicePolicy {
  return resolveDocument(JSON.parse(config) as QuotaDocument);
}

/** Undefined before the first publish, and while retired. */
export async function readLive(db: Transaction, key: ServiceKey): Promise<LiveService | undefined> {
  const service = await findService(db, key);
  const version = liveNumber(service);
  if (version === null) return undefined;
  const document = await readDocument(db, service.id, version);
  return { version, document, policy: resolveDocument(document) };
}

export function notLive({ service }: ServiceKey): Problem {
  return new Problem(409, 'not-live', `${service} has no live version, so it counts nobody.`);
}

/** The tenant's live documents that bear on one. With `isLive`, that one stands for itself among them. */
export async function readRelatedPolicies(
  db: Transaction,
  tenant: string,
  subject: ServicePolicy,
  isLive: boolean,
): Promise<ServicePolicy[]> {
  const own = await db.version.findMany({
    where: {
      state: 'live',
      service: { tenant },
      // Spares reading every document of a large tenant. A false match is sorted out below.
      OR: [{ service: { name: subject.service } }, { config: { contains: '"appliesTo"' } }],
    },
    select: { config: true },
  });
  let policies = own.map(resolve);
  if ([subject, ...policies].some(({ service, appliesTo }) => service === subject.service && appliesTo)) {
    policies = (
      await db.version.findMany({ where: { state: 'live', service: { tenant } }, select: { config: true } })
    ).map(resolve);
  }
  return relatedPolicies(
    subject,
    policies.map((policy) => (isLive && policy.service === subject.service ? subject : policy)),
  );
}

/** Since when the sample holds all that these live documents name. Earlier requests would seem to have lacked it. */
export async function recordedSince(
  db: Transaction,
  tenant: string,
  live: readonly ServicePolicy[],
): Promise<Date> {
  let since = new Date(Date.now() - SAMPLE_AGE_MS);
  for (const policy of live) {
    const service = { tenant, name: policy.service };
    const recent = await db.version.findMany({
      where: { service, publishedAt: { gt: since } },
      orderBy: { publishedAt: 'desc' },
      select: { publishedAt: true },
    });
    for (const { publishedAt } of recent) {
      const replaced = await db.version.findFirst({
        where: { service, publishedAt: { lt: publishedAt! } },
        orderBy: { publishedAt: 'desc' },
        select: { config: true },
      });
      if (!recordsLess(replaced ? resolve(replaced) : undefined, policy)) continue;
      since = publishedAt!;
      break;
    }
  }
  return since;
}

/** The records of these callers and of their accounts, where any rule asks for them. */
export async function readRecords(
  db: Transaction,
  tenant: string,
  policies: readonly ServicePolicy[],
  callers: Iterable<string>,
): Promise<CallerRecord[]> {
  const rules = policies.flatMap((policy) => policy.rules);
  if (
    !rules.some(
      ({ by, overrides }) =>
        by.some(({ kind }) => kind === 'account') || overrides.some(({ plans }) => plans),
    )
  )
    return [];
  const members = await recordsOf(db, tenant, [...new Set(callers)]);
  const accounts = new Set(members.flatMap(({ account }) => (account ? `account:${account}` : [])));
  return [...members, ...(await recordsOf(db, tenant, [...accounts]))];
}

async function recordsOf(db: Transaction, tenant: string, callers: string[]): Promise<CallerRecord[]> {
  const records: CallerRecord[] = [];
  for (let start = 0; start < callers.length; start += RECORDS_A_READ) {
    const rows = await db.callerRecord.findMany({
      where: { tenant, caller: { in: callers.slice(start, start + RECORDS_A_READ) } },
    });
    for (const { caller, plan, account, until } of rows) {
      records.push({
        caller,
        plan: plan ?? undefined,
        account: account ?? undefined,
        untilMs: until?.getTime(),
      });
    }
  }
  return records;
}
