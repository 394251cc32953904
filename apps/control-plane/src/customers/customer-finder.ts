import { Injectable } from '@nestjs/common';
import type { BlockView } from '@weir/contracts';
import { enclosingRanges, parseCallerRange } from '@weir/policy';
import { Database } from '../database/database';

/** The names under which a block covers a caller: its own and, for an address or range, the ranges around it. */
export function coveringNames(caller: string): string[] {
  const range = caller.startsWith('ip:') ? parseCallerRange(caller.slice('ip:'.length)) : undefined;
  if (!range) return [caller];
  return enclosingRanges(range.base)
    .slice(0, range.prefixLength + 1)
    .map((enclosing) => `ip:${enclosing}`);
}

/** Searches records and blocks for other features. */
@Injectable()
export class CustomerFinder {
  constructor(private readonly database: Database) {}

  /** The blocks in force that cover any of these callers. */
  async blocksCovering(tenant: string, callers: readonly string[]): Promise<BlockView[]> {
    const rows = await this.database.client.block.findMany({
      where: { tenant, caller: { in: callers.flatMap(coveringNames) }, until: { gt: new Date() } },
      orderBy: { until: 'desc' },
    });
    return rows.map(({ caller, reason, until, createdBy, createdAt }) => ({
      caller,
      reason,
      until: until.toISOString(),
      createdBy,
      createdAt: createdAt.toISOString(),
    }));
  }

  /** Which of these callers a record or a block names. A name that ends in `…` stands for all that go on in hex. */
  async namesAmong(
    tenant: string,
    wanted: readonly string[],
    withBlocks: boolean,
    max: number,
  ): Promise<string[]> {
    const { client } = this.database;
    const OR = wanted.map((name) => {
      const start = name.slice(0, -1);
      // A range uses the index under any collation, which LIKE does not.
      return { caller: name.endsWith('…') ? { gt: start, lt: `${start}g` } : name };
    });
    const query = { where: { tenant, OR }, select: { caller: true }, take: max };
    const rows = [
      ...(await client.callerRecord.findMany(query)),
      ...(withBlocks ? await client.block.findMany(query) : []),
    ];
    const names = rows.map(({ caller }) => caller);
    for (const name of wanted.filter((each) => each.startsWith('account:'))) {
      const where = { tenant, account: name.slice('account:'.length) };
      if (await client.callerRecord.findFirst({ where, select: { caller: true } })) names.push(name);
    }
    return names;
  }
}
