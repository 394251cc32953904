import type { Transaction } from '../database/database';

export interface AuditEvent {
  /** `THING.VERB` */
  action: string;
  tenant?: string | null;
  service?: string;
  version?: number | null;
  subject?: string | null;
  comment?: string | null;
  before?: object;
  after?: object;
}

const maxListed = 20;

/** The state with its lists cut short, and how many items that `omitted`. The same object if none. */
function abridged(state: object | undefined): object | undefined {
  let omitted = 0;
  const entries = Object.entries(state ?? {}).map(([name, value]: [string, unknown]): [string, unknown] => {
    if (!Array.isArray(value)) return [name, value];
    omitted += Math.max(0, value.length - maxListed);
    return [name, value.slice(0, maxListed)];
  });
  return omitted > 0 ? { ...Object.fromEntries(entries), omitted } : state;
}

/** Takes the change's own transaction, so that neither commits without the other. */
export async function recordAudit(tx: Transaction, actor: { id: string }, event: AuditEvent): Promise<void> {
  const [before, after] = [abridged(event.before), abridged(event.after)];
  const isWhole = before === event.before && after === event.after;
  await tx.auditEntry.create({
    data: {
      ...event,
      actorId: actor.id,
      before: JSON.stringify(before),
      after: JSON.stringify(after),
      whole: isWhole ? null : JSON.stringify({ before: event.before, after: event.after }),
    },
    select: { id: true },
  });
}
