import { Injectable } from '@nestjs/common';
import { serviceIdOf, type Impact, type Suggestions } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { judgeImpact, suggest, type Sample, type SuggestionQuestion } from '@weir/insight';
import { resolveDocument, takesOn, type ServicePolicy } from '@weir/policy';
import { Database } from '../database/database';
import {
  findVersion,
  liveNumber,
  readDocument,
  type ServiceKey,
  type VersionKey,
} from '../versions/version-store';
import { readRelatedPolicies, readLive, readRecords, recordedSince } from './live-documents';
import { DAY_MS, MINUTE_MS, startOf } from './periods';
import { Retention } from './retention';
import { readSample } from './sample-store';

const NO_SAMPLE = { requests: 0, callers: 0, oneCallerIn: 1, from: null, to: null };

interface Traffic {
  sample: Sample;
  sampledSince: Date;
  records: CallerRecord[];
}

/** Impact and suggestions: what the sample of recent traffic says of a document. */
@Injectable()
export class TuningService {
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly retention: Retention,
  ) {}

  async impact(key: VersionKey): Promise<Impact> {
    const { client } = this.database;
    const { serviceId, number, service } = await findVersion(client, key);
    const proposed = resolveDocument(await readDocument(client, serviceId, number));
    const live = await readRelatedPolicies(client, key.tenant, proposed, false);
    const judged = await this.inTurn(async () =>
      judgeImpact({ proposed, live, ...(await this.trafficOf(key.tenant, proposed, live)) }),
    );
    return { version: number, liveVersion: liveNumber(service), ...judged };
  }

  async suggestions(key: ServiceKey): Promise<Suggestions> {
    const { client } = this.database;
    const own = await readLive(client, key);
    if (!own)
      return {
        enoughData: false,
        summary: 'Not enough data: no version is live.',
        sample: NO_SAMPLE,
        items: [],
      };
    const live = await readRelatedPolicies(client, key.tenant, own.policy, true);
    return this.inTurn(async () => {
      const traffic = await this.trafficOf(key.tenant, own.policy, live);
      const usage = await this.usageOf({ ...key, version: own.version }, traffic);
      return suggest({ ...own, live, ...traffic, usage });
    });
  }

  /** Each holds a whole sample in memory. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private async trafficOf(tenant: string, subject: ServicePolicy, live: ServicePolicy[]): Promise<Traffic> {
    const { client } = this.database;
    const forms = [subject, ...live.filter(({ service }) => service === subject.service)];
    const served = live.filter((policy) => forms.some((form) => takesOn(policy, form)));
    const sampledSince = await recordedSince(client, tenant, live);
    const sample = await readSample(
      client,
      tenant,
      [subject, ...served].map(({ service }) => service),
      sampledSince,
    );
    return {
      sample,
      sampledSince,
      records: await readRecords(client, tenant, [subject, ...live], namedCallers(sample)),
    };
  }

  private async usageOf(
    key: VersionKey,
    { sample, sampledSince }: Traffic,
  ): Promise<SuggestionQuestion['usage']> {
    const { client } = this.database;
    const publishedMs = (await findVersion(client, key)).publishedAt?.getTime() ?? Date.now();
    // The minute of the publish holds earlier requests too. Only a whole sample tells what the new rules make of them.
    const isWhole =
      sample.floor === 0 &&
      sample.entries.length > 0 &&
      !sample.omitsFlood &&
      sampledSince.getTime() < publishedMs;
    const since = startOf(MINUTE_MS, isWhole ? publishedMs : publishedMs + MINUTE_MS);
    const rows = await client.usageMinute.groupBy({
      by: ['rule'],
      where: { service: serviceIdOf(key), minute: { gte: since } },
      _sum: { allowed: true, refused: true },
    });
    const whole = rows.find(({ rule }) => rule === '')?._sum;
    return {
      requests: Number(whole?.allowed ?? 0) + Number(whole?.refused ?? 0),
      spanMs: Math.min(Date.now() - since.getTime(), this.retention.keptDays * DAY_MS),
      rulesMet: new Set(rows.map(({ rule }) => rule)),
    };
  }
}

function* namedCallers({ entries }: Sample): Generator<string> {
  for (const { request } of entries) {
    if (request.user !== undefined) yield `user:${request.user}`;
    if (request.key !== undefined) yield `apiKey:${request.key}`;
  }
}
