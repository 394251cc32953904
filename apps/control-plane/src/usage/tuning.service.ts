import { Injectable } from '@nestjs/common';
import { serviceIdOf, type Impact, type Suggestions } from '@weir/contracts';
import type { CallerRecord } from '@weir/engine';
import { estimateImpact, suggest, type Sample, type SuggestionInput } from '@weir/insight';
import { isUnderQuota, type ServicePolicy } from '@weir/policy';
import { Database } from '../database/database';
import type { ServiceKey, VersionKey } from '../versions/keys';
import { VersionReader, type StoredVersion } from '../versions/version-reader';

import { AllowancesService } from './callers/allowances.service';
import { LiveDocuments } from './live-documents';
import { MINUTE_MS, startOf } from './periods';
import { readSample } from './sample-store';

const NO_SAMPLE = { requests: 0, callers: 0, oneCallerIn: 1, from: null, to: null };

interface RecentTraffic {
  sample: Sample;
  records: CallerRecord[];
}

/** Impact and suggestions: what the sample of recent traffic says of a document. */
@Injectable()
export class TuningService {
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly versions: VersionReader,
    private readonly documents: LiveDocuments,
    private readonly allowances: AllowancesService,
  ) {}

  async impact(key: VersionKey): Promise<Impact> {
    const { version, liveVersion, policy: proposed } = await this.versions.read(key);
    const live = await this.documents.readRelatedPolicies(key.tenant, proposed, false);
    const judged = await this.enqueue(async () => {
      const { sample, records } = await this.trafficOf(key.tenant, proposed, live);
      const readAllowances = this.allowances.readerOf({ tenant: key.tenant, policies: live, records });
      return estimateImpact({ proposed, live, sample, records, readAllowances, nowMs: Date.now() });
    });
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
      const usage = await this.usageOf(key, own);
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
      records: await this.documents.readRecords(tenant, [subject, ...live], namedCallers(sample)),
    };
  }

  private async usageOf(key: ServiceKey, { publishedAt }: StoredVersion): Promise<SuggestionInput['usage']> {
    // Usage is kept by the minute, and the publish's minute also holds requests under the old rules.
    const since = startOf(MINUTE_MS, (publishedAt?.getTime() ?? Date.now()) + MINUTE_MS);
    const rows = await this.database.client.usageMinute.groupBy({
      by: ['rule'],
      where: { service: serviceIdOf(key), minute: { gte: since } },
      _sum: { allowed: true, refused: true },
      _min: { minute: true },
    });
    const whole = rows.find(({ rule }) => rule === '');
    return {
      requests: Number(whole?._sum.allowed ?? 0) + Number(whole?._sum.refused ?? 0),
      spanMs: Date.now() - (whole?._min.minute?.getTime() ?? Date.now()),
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
