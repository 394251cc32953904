import { Injectable } from '@nestjs/common';
import { AuditLog } from '../audit/audit-log';
import type { Actor } from '../auth/actor';
import type { Transaction } from '../database/database';
import { auditEntryOf } from './views';

/** A person, in some tenants, or a service account. */
type Maker = { sponsorId: string; tenant: string | { notIn: string[] } } | { serviceAccountId: string };

@Injectable()
export class WebhookPauses {
  constructor(private readonly audit: AuditLog) {}

  /** The ids of the people who made a tenant's webhooks. */
  async makers(tx: Transaction, tenant: string): Promise<string[]> {
    const webhooks = await tx.webhook.findMany({ where: { tenant }, select: { sponsorId: true } });
    return webhooks.flatMap(({ sponsorId }) => sponsorId ?? []);
  }

  /** For somebody who has stopped being an admin: they chose the URLs, and may still read what arrives there. */
  async pauseMadeBy(tx: Transaction, actor: Actor, maker: Maker, comment: string): Promise<void> {
    const paused = await tx.webhook.updateManyAndReturn({
      where: { ...maker, paused: false },
      data: { paused: true },
    });
    for (const webhook of paused) {
      await this.audit.record(tx, actor, { ...auditEntryOf('webhook.pause', webhook), comment });
    }
  }
}
