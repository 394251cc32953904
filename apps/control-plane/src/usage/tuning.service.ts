import { Injectable } from '@nestjs/common';
import { serviceIdOf, type Impact, type Suggestions } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { estimateImpact, suggest, type Sample, type SuggestionInput } from '@weir/insight';
import { isUnderQuota, type ServicePolicy } from '@weir/policy';
import { Database } from '../database/database';
import type { ServiceKey, VersionKey } from '../versions/keys';
import { VersionReader, type StoredVersion } from '../versions/version-reader';

import { LiveDocuments } from './live-documents';
import { DAY_MS, MINUTE_MS, startOf } from './periods';
import { Retention } from './retention';
import { readSample } from './sample-store';

const NO_SAMPLE = { requests: 0, callers: 0, oneCallerIn: 1, from: null, to: null };

interface RecentTraffic {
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
    private readonly versions: VersionReader,
    private readonly documents: LiveDocuments,
  ) {}

  async impact(key: VersionKey): Promise<Impact> {
    const { version, liveVersion, policy: proposed } = await this.versions.read(key);
    const live = await this.documents.readRelatedPolicies(key.tenant, proposed, false);
    const judged = await this.enqueue(async () =>
      estimateImpact({ proposed, live, ...(await this.trafficOf(key.tenant, proposed, live)) }),
    );
    return { version, liveVersion, ...judged };
  }

  async suggestions(key: ServiceKey): Promise<Suggestions> {
    const own = await this.versions.readLive(key);
    if (!own)
      return {
        enoughData: false,
        summary: 'Not enough data: no version is live.',
        sample: NO_SAMPLE,
        items: [],
      };
    const live = await this.documents.readRelatedPolicies(key.tenant, own.policy, true);
    return this.enqueue(async () => {
      const traffic = await this.trafficOf(key.tenant, own.policy, live);
      const usage = await this.usageOf(key, own, traffic);
      return suggest({ ...own, live, ...traffic, usage });
    });
  }

  /** One simulation runs at a time, since each holds a whole sample in memory. */
  private enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private async trafficOf(
    tenant: string,
    subject: ServicePolicy,
    live: ServicePolicy[],
  ): Promise<RecentTraffic> {
    const forms = [subject, ...live.filter(({ service }) => service === subject.service)];
    const served = live.filter((policy) => forms.some((form) => isUnderQuota(policy, form)));
    const sampledSince = await this.documents.recordedSince(tenant, live);
    const sample = await readSample(
      this.database.client,
      tenant,
      [subject, ...served].map(({ service }) => service),
      sampledSince,
    );
    return {
      sample,
      sampledSince,
      records: await this.documents.readRecords(tenant, [subject, ...live], namedCallers(sample)),
    };
  }

  private async usageOf(
    key: ServiceKey,
    { publishedAt }: StoredVersion,
    { sample, sampledSince }: RecentTraffic,
  ): Promise<SuggestionInput['usage']> {
    const { client } = this.database;
    const publishedMs = publishedAt?.getTime() ?? Date.now();
    // Usage is kept by the minute, and the publish's minute also holds requests under the old rules.
    // It is counted only if the sample has every request, and so can show how the new rules treat those.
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
