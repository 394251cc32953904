import { Injectable } from '@nestjs/common';
import {
  EVENT_TYPES,
  idSchema,
  MAX_WEBHOOKS_PER_TENANT,
  WEBHOOK_TEST,
  type CreatedWebhook,
  type Page,
  type PageQuery,
  type Webhook,
  type WebhookDelivery,
  type WebhookInput,
} from '@weir/contracts';
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { AuditLog } from '../audit/audit-log';
import { refOf, sponsorOf, type Actor } from '../auth/actor';
import { Authenticator } from '../auth/authenticator';
import { Database, type Transaction } from '../database/database';
import { Lane, type Webhook as WebhookRow } from '../database/generated/client';
import { readCursor, toPage } from '../http/paging';
import { ApiProblem, invalidField, notFound } from '../http/problem';
import { WebhookSender } from './sender';
import { newSigningSecret } from './signature';
import { auditEntryOf, toDelivery, toWebhook } from './views';
import type { Payload } from './wording';

interface WebhookKey {
  tenant: string;
  id: string;
}

const LONG_AGO = new Date(0);

function makerOf(actor: Actor): Pick<WebhookRow, 'sponsorId' | 'serviceAccountId'> {
  return { sponsorId: sponsorOf(actor), serviceAccountId: actor.kind === 'service' ? actor.id : null };
}

async function findWebhook(db: Transaction, { tenant, id }: WebhookKey): Promise<WebhookRow> {
  const webhook = await db.webhook.findFirst({ where: { tenant, id } });
  if (!webhook) throw notFound('such webhook');
  return webhook;
}

async function describe(db: Transaction, row: WebhookRow): Promise<Webhook> {
  return toWebhook(row, await db.webhookDelivery.count({ where: { webhookId: row.id, state: 'pending' } }));
}

@Injectable()
export class WebhooksService {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditLog,
    private readonly authenticator: Authenticator,
    private readonly sender: WebhookSender,
  ) {}

  async list(tenant: string, { cursor, limit }: PageQuery): Promise<Page<Webhook>> {
    const { client } = this.database;
    const rows = await client.webhook.findMany({
      where: { tenant, id: { gt: readCursor(cursor, idSchema) } },
      orderBy: { id: 'asc' },
      take: limit + 1,
    });
    const webhooks = await Promise.all(rows.map((row) => describe(client, row)));
    return toPage(
      webhooks,
      limit,
      ({ id }) => id,
      (webhook) => webhook,
    );
  }

  async get(key: WebhookKey): Promise<Webhook> {
    return describe(this.database.client, await findWebhook(this.database.client, key));
  }

  async create(requester: Actor, tenant: string, input: WebhookInput): Promise<CreatedWebhook> {
    const objection = await this.sender.objectionTo(input.url);
    if (objection) throw invalidField('url', `is refused, since ${objection}`, 422);
    return this.authenticator.withPermission(requester, 'manageWebhooks', tenant, async (tx, actor) => {
      if ((await tx.webhook.count({ where: { tenant } })) >= MAX_WEBHOOKS_PER_TENANT) {
        const detail = `A tenant has at most ${MAX_WEBHOOKS_PER_TENANT} webhooks. Remove one first.`;
        throw new ApiProblem(422, 'too-many-webhooks', detail);
      }
      const row = await tx.webhook.create({
        data: {
          ...input,
          tenant,
          events: EVENT_TYPES.filter((type) => input.events?.includes(type) ?? true),
          secret: newSigningSecret(),
          ...makerOf(actor),
          createdBy: actor.name,
          lanes: { create: Object.values(Lane).map((lane) => ({ lane, busyUntil: LONG_AGO })) },
        },
      });
      await this.audit.record(tx, actor, auditEntryOf('webhook.create', row));
      return { ...toWebhook(row, 0), secret: row.secret };
    });
  }

  delete(requester: Actor, key: WebhookKey): Promise<void> {
    return this.authenticator.withPermission(requester, 'manageWebhooks', key.tenant, async (tx, actor) => {
      const row = await findWebhook(tx, key);
      await tx.webhook.delete({ where: { id: row.id } });
      await this.audit.record(tx, actor, auditEntryOf('webhook.delete', row));
    });
  }

  /** Whoever resumes a webhook answers for it from then on. */
  resume(requester: Actor, key: WebhookKey): Promise<Webhook> {
    return this.authenticator.withPermission(requester, 'manageWebhooks', key.tenant, async (tx, actor) => {
      const { id, paused } = await findWebhook(tx, key);
      if (!paused) throw new ApiProblem(409, 'not-paused', 'This webhook is not paused.');
      const row = await tx.webhook.update({
        where: { id },
        data: { paused: false, ...makerOf(actor) },
      });
      await this.audit.record(tx, actor, auditEntryOf('webhook.resume', row));
      return describe(tx, row);
    });
  }

  test(requester: Actor, key: WebhookKey): Promise<WebhookDelivery> {
    return this.authenticator.withPermission(requester, 'manageWebhooks', key.tenant, async (tx, actor) => {
      const { id: webhookId, tenant, paused } = await findWebhook(tx, key);
      if (paused) throw new ApiProblem(409, 'paused', 'This webhook is paused. Resume it first.');
      const createdAt = new Date();
      const payload: Payload = {
        type: WEBHOOK_TEST,
        timestamp: createdAt.toISOString(),
        data: { tenant, actor: refOf(actor) },
      };
      const data = { webhookId, eventId: randomUUID(), payload: JSON.stringify(payload), createdAt };
      // This lane never rests, and what has been due longest goes first.
      const turn = { lane: Lane.firstRetry, nextAttemptAt: LONG_AGO };
      return toDelivery(await tx.webhookDelivery.create({ data: { ...data, ...turn } }));
    });
  }

  async listDeliveries(
    key: WebhookKey,
    { cursor, limit, state }: PageQuery & { state?: WebhookDelivery['state'] },
  ): Promise<Page<WebhookDelivery>> {
    const { client } = this.database;
    const { id: webhookId } = await findWebhook(client, key);
    const rows = await client.webhookDelivery.findMany({
      where: { webhookId, state, id: { lt: readCursor(cursor, z.int()) } },
      orderBy: { id: 'desc' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ id }) => Number(id), toDelivery);
  }

  async getDelivery({ tenant, id, delivery }: WebhookKey & { delivery: number }): Promise<WebhookDelivery> {
    const row = await this.database.client.webhookDelivery.findFirst({
      where: { id: delivery, webhook: { tenant, id } },
    });
    if (!row) throw notFound('such delivery');
    return toDelivery(row);
  }
}
