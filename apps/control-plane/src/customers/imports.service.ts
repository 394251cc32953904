import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import {
  MAX_CALLERS_PER_TENANT,
  type CallerImportStatus,
  type CallerRecordInput,
  type PutCallersResult,
} from '@weir/contracts';
import { messageOf } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Actor } from '../auth/actor';
import { Database, tryAdvisoryLock, withAdvisoryLock } from '../database/database';
import { ApiProblem, invalidField, notFound } from '../http/problem';
import { ControlPlaneOptions } from '../options';
import { CustomerLog } from '../publishing/customer-log';
import { Publisher } from '../publishing/publisher';
import { recordsLock, RecordWriter, tooManyCallers, type RecordsTransaction } from './record-writer';

/** An import that nobody has touched for this long is deleted. */
const IMPORT_LIFETIME_MS = 3_600_000;
const SAVE_TIMEOUT_MS = 30 * 60_000;
/** A commit answers `saving` after this long, well before a proxy in front gives up on it. */
const COMMIT_WAIT_MS = 20_000;
const RETRY_INTERVAL_MS = 1000;
const MAX_OPEN_IMPORTS_PER_TENANT = 5;
/** Each holds one of the pool's ten connections while it saves. */
const MAX_CONCURRENT_SAVES = 3;

interface ImportKey {
  tenant: string;
  id: string;
}

const SAVING: CallerImportStatus = { state: 'saving' };

const newExpiry = (): Date => new Date(Date.now() + IMPORT_LIFETIME_MS);
const noSuchImport = (): ApiProblem => notFound('such import; it may have expired or been cancelled');
const savedStatus = (result: string): CallerImportStatus => ({
  state: 'saved',
  counts: JSON.parse(result) as PutCallersResult,
});

/** Imports of any size. Parts wait in the database, and one transaction then saves them, a part at a time. */
@Injectable()
export class ImportsService implements OnModuleDestroy {
  /** This process's saves, by `tenant/id`. A failed one stays for a while, for its client to collect. */
  private readonly saves = new Map<string, Promise<CallerImportStatus>>();
  private readonly savingTenants = new Set<string>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly changes: CustomerLog,
    private readonly publisher: Publisher,
    private readonly writer: RecordWriter,
    private readonly options: ControlPlaneOptions,
  ) {}

  /** Abandoned imports make way for the new one, so that a client which keeps failing is never locked out. */
  async start(tenant: string): Promise<{ id: string }> {
    const { callerImport } = this.database.client;
    const oldest = await callerImport.findMany({
      where: { tenant, result: null },
      orderBy: { expiresAt: 'desc' },
      skip: MAX_OPEN_IMPORTS_PER_TENANT - 1,
    });
    await callerImport.deleteMany({ where: { id: { in: oldest.map(({ id }) => id) }, result: null } });
    return callerImport.create({ data: { tenant, expiresAt: newExpiry() }, select: { id: true } });
  }

  putPart(
    { tenant, id, part }: ImportKey & { part: number },
    items: readonly CallerRecordInput[],
  ): Promise<void> {
    return this.database.transaction(async (tx) => {
      const open = await tx.callerImport.updateMany({
        where: { id, tenant, result: null },
        data: { expiresAt: newExpiry() },
      });
      if (open.count === 0) throw noSuchImport();
      const key = { importId: id, number: part };
      await tx.callerImportPart.deleteMany({ where: key });
      const { _sum } = await tx.callerImportPart.aggregate({
        where: { importId: id },
        _sum: { rowCount: true },
      });
      if ((_sum.rowCount ?? 0) + items.length > MAX_CALLERS_PER_TENANT) throw tooManyCallers();
      await tx.callerImportPart.createMany({
        data: { ...key, rowCount: items.length, rows: JSON.stringify(items) },
      });
    });
  }

  /** Starts the save, or waits for the one in progress. If its control plane has died, this starts it afresh. */
  async commit(actor: Actor, key: ImportKey, parts: number): Promise<CallerImportStatus> {
    const name = `${key.tenant}/${key.id}`;
    if (!this.saves.has(name)) {
      const saved = await this.checkComplete(key, parts);
      if (saved) return saved;
    }
    if (!this.saves.has(name)) {
      if (this.savingTenants.has(key.tenant) || this.savingTenants.size >= MAX_CONCURRENT_SAVES)
        return sleep(RETRY_INTERVAL_MS, SAVING);
      const save = this.saveAndDeliver(actor, key, parts);
      this.saves.set(name, save);
      void save.then(() =>
        setTimeout(() => this.saves.get(name) === save && this.saves.delete(name), COMMIT_WAIT_MS).unref(),
      );
    }
    const timeout = sleep(COMMIT_WAIT_MS, undefined, { ref: false, signal: this.stopping.signal }).catch(
      () => undefined,
    );
    const status = await Promise.race([this.saves.get(name), timeout]);
    if (status) this.saves.delete(name);
    return status ?? SAVING;
  }

  /** A save in progress fails at its end, unless it has ended already. Either way, the answer is final. */
  async cancel({ tenant, id }: ImportKey): Promise<CallerImportStatus> {
    const { callerImport } = this.database.client;
    if ((await callerImport.deleteMany({ where: { id, tenant, result: null } })).count > 0)
      return { state: 'cancelled' };
    const result = (await callerImport.findFirst({ where: { id, tenant } }))?.result;
    if (!result) throw noSuchImport();
    return savedStatus(result);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.race([Promise.all(this.saves.values()), sleep(COMMIT_WAIT_MS, undefined, { ref: false })]);
  }

  /** Throws unless parts 1 to `parts` are there, and no others. Returns the status of an import that is saved already. */
  private async checkComplete(
    { tenant, id }: ImportKey,
    parts: number,
  ): Promise<CallerImportStatus | undefined> {
    const found = await this.database.client.callerImport.findFirst({
      where: { id, tenant },
      include: { parts: { select: { number: true } } },
    });
    if (!found) throw noSuchImport();
    if (found.result) return savedStatus(found.result);
    if (found.parts.length !== parts || found.parts.some(({ number }) => number > parts)) {
      throw invalidField(
        'parts',
        `must be the number of parts uploaded, which are numbered from 1 without a gap`,
        422,
      );
    }
    return undefined;
  }

  /** Never rejects. */
  private async saveAndDeliver(actor: Actor, key: ImportKey, parts: number): Promise<CallerImportStatus> {
    const { tenant } = key;
    this.savingTenants.add(tenant);
    try {
      const status = await this.changes.writeInBulk(async (tx, append) => {
        // Another control plane may be saving this import, or another of the tenant's.
        if (!(await tryAdvisoryLock(tx, ['import', tenant], 'exclusive'))) return SAVING;
        return withAdvisoryLock(tx, recordsLock(tenant), () =>
          this.save({ tx, append, actor, tenant }, key.id, parts),
        );
      }, SAVE_TIMEOUT_MS);
      await (status === SAVING ? sleep(RETRY_INTERVAL_MS) : this.publisher.deliverCustomers());
      return status;
    } catch (error) {
      if (error instanceof ApiProblem) return { state: 'failed', problem: error.message };
      this.options.log.error({ tenant, err: error }, 'An import of caller records failed');
      return {
        state: 'failed',
        problem: `The database could not save the import: ${messageOf(error).trim()}`,
      };
    } finally {
      this.savingTenants.delete(tenant);
    }
  }

  private async save(records: RecordsTransaction, id: string, parts: number): Promise<CallerImportStatus> {
    const { tx } = records;
    const earlier = (await tx.callerImport.findUnique({ where: { id } }))?.result;
    if (earlier) return savedStatus(earlier);

    const counts = { created: 0, updated: 0, unchanged: 0 };
    for (let number = 1; number <= parts; number++) {
      if (this.stopping.signal.aborted)
        throw new ApiProblem(503, 'stopping', 'The control plane is shutting down.');
      const part = await tx.callerImportPart.findUnique({
        where: { importId_number: { importId: id, number } },
      });
      if (!part) throw noSuchImport();
      const { created, updated, unchanged } = await this.writer.put(
        records,
        JSON.parse(part.rows) as CallerRecordInput[],
        'keep',
      );
      counts.created += created;
      counts.updated += updated;
      counts.unchanged += unchanged;
    }
    const { count } = await tx.callerImport.updateMany({
      where: { id },
      data: { result: JSON.stringify(counts), expiresAt: newExpiry() },
    });
    if (count === 0) throw noSuchImport();
    await tx.callerImportPart.deleteMany({ where: { importId: id } });
    return { state: 'saved', counts };
  }
}
