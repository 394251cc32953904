import { Injectable } from '@nestjs/common';
import {
  MAX_CALLERS_PER_TENANT,
  type AuditAction,
  type CallerRecordInput,
  type CallerRecordView,
  type Page,
  type PutCallersResult,
} from '@weir/contracts';
import { formatCaller } from '@weir/policy';
import { AuditLog, type AuditEvent } from '../audit/audit-log';
import type { Actor } from '../auth/actor';
import { Database } from '../database/database';
import { toPage } from '../http/paging';
import { ApiProblem, notFound } from '../http/problem';
import { CustomerLog } from '../publishing/customer-log';
import { Publisher } from '../publishing/publisher';
import { callerFilter, type SearchQuery } from './caller-filter';
import { recordEntry } from './entries';
import { addToCount, findRecords, removeRecords, saveRecords, type RecordRow } from './record-rows';

@Injectable()
export class CallersService {
  constructor(
    private readonly database: Database,
    private readonly changes: CustomerLog,
    private readonly publisher: Publisher,
    private readonly audit: AuditLog,
  ) {}

  async list(
    tenant: string,
    query: SearchQuery & { plan?: string; account?: string },
  ): Promise<Page<CallerRecordView>> {
    const inForce = { OR: [{ until: null }, { until: { gt: new Date() } }] };
    const rows = await this.database.client.callerRecord.findMany({
      where: { tenant, plan: query.plan, account: query.account, AND: [inForce, callerFilter(query)] },
      orderBy: { caller: 'asc' },
      take: query.limit + 1,
    });
    return toPage(
      rows,
      query.limit,
      ({ caller }) => caller,
      ({ caller, plan, account, until, updatedAt }) => ({
        caller,
        plan,
        account,
        until: until?.toISOString() ?? null,
        updatedAt: updatedAt.toISOString(),
      }),
    );
  }

  /** Only what differs is written and sent, so a billing system may send its whole list every night. */
  async put(actor: Actor, tenant: string, items: readonly CallerRecordInput[]): Promise<PutCallersResult> {
    const given = new Map(items.map((item) => [item.caller, rowOf(item)]));
    const result = await this.changes.write(async (tx, log) => {
      const known = new Map(
        (await findRecords(tx, tenant, [...given.keys()])).map((row) => [row.caller, row]),
      );
      const changed = [...given.values()].filter((row) => !same(row, known.get(row.caller)));
      const created = given.size - known.size;
      const counts = { created, updated: changed.length - created, unchanged: given.size - changed.length };
      if (changed.length === 0) return counts;

      if (created > 0 && (await addToCount(tx, tenant, created)) > MAX_CALLERS_PER_TENANT) {
        const max = MAX_CALLERS_PER_TENANT.toLocaleString('en');
        throw new ApiProblem(
          422,
          'too-many-callers',
          `A tenant holds at max ${max} caller records. Nothing was changed.`,
        );
      }
      await saveRecords(tx, tenant, changed);
      await log(changed.map((row) => recordEntry({ tenant, ...row })));
      await this.audit.record(tx, actor, {
        ...auditOf('callers.put', tenant, changed),
        before: { records: changed.flatMap(({ caller }) => known.get(caller) ?? []) },
        after: { ...counts, records: changed },
      });
      return counts;
    });
    await this.publisher.deliverCustomers();
    return result;
  }

  async delete(actor: Actor, tenant: string, callers: readonly string[]): Promise<{ deleted: number }> {
    const deleted = await this.changes.write(async (tx, log) => {
      const removed = await removeRecords(tx, tenant, callers);
      if (removed.length === 0) return 0;
      await log(removed.map(({ caller }) => ({ kind: 'no-record', tenant, caller })));
      await this.audit.record(tx, actor, {
        ...auditOf('callers.delete', tenant, removed),
        before: { records: removed },
        after: { deleted: removed.length },
      });
      return removed.length;
    });
    await this.publisher.deliverCustomers();
    return { deleted };
  }

  async deleteOne(actor: Actor, tenant: string, caller: string): Promise<void> {
    const { deleted } = await this.delete(actor, tenant, [caller]);
    if (deleted === 0) throw notFound(`record of ${formatCaller(caller)}`);
  }
}

function rowOf({ caller, plan, account, until }: CallerRecordInput): RecordRow {
  return { caller, plan: plan ?? null, account: account ?? null, until: until ? new Date(until) : null };
}

function same(row: RecordRow, other: RecordRow | undefined): boolean {
  return (
    row.plan === other?.plan &&
    row.account === other.account &&
    row.until?.getTime() === other.until?.getTime()
  );
}

function auditOf(action: AuditAction, tenant: string, rows: readonly RecordRow[]): AuditEvent {
  const subject = rows.length === 1 ? rows[0]?.caller : `${rows.length.toLocaleString('en')} callers`;
  return { action, tenant, subject };
}
