// Proposing and publishing. An answer can be lost after the control plane has acted, so it is asked what happened.
import { serviceRoutes, versionRoutes, type VersionSummary } from '@weir/contracts';
import { sameComments, sameDocument, type Problem, type QuotaDocument, type YamlComment } from '@weir/policy';
import { ApiError, call } from '../api/client';
import type { ServiceRef } from '../shell/paths';
import type { Base } from './draft/draft';

const MAX_LOOKUPS = 4;
const LOOKUP_PAUSE_MS = 1000;
const RECENT_VERSIONS = 20;

export interface Submission {
  document: QuotaDocument;
  /** With keys as fingerprints. */
  comments: YamlComment[];
  base: Base | null;
  /** Without review, as an admin may. */
  publish: boolean;
}

export interface Outcome {
  version: VersionSummary;
  /** Why it was saved, but not published. */
  failure?: string;
}

const isRefusal = (error: unknown): error is ApiError => error instanceof ApiError && error.isRefusal;

/** A draft from nothing would replace all that a live service of its name has. */
export async function nameProblems(params: ServiceRef): Promise<Problem[]> {
  const existing = await call(serviceRoutes.getService, { params }).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  });
  const message = `A service named ${params.service} is live already. Choose another name, or edit that one.`;
  return existing?.liveVersion ? [{ path: 'service', message }] : [];
}

/** Asks a few times, since the lost request may still be at work. Undefined if it hasn't happened by then. */
async function lookUp<Found>(
  find: () => Promise<Found | undefined>,
  question: string,
): Promise<Found | undefined> {
  for (let attempt = 1; ; attempt++) {
    try {
      const found = await find();
      if (found || attempt === MAX_LOOKUPS) return found;
    } catch (cause) {
      if (attempt === MAX_LOOKUPS) {
        throw new Error(
          `No answer came, so it isn’t known whether ${question}. Try again: nothing is done twice.`,
          { cause },
        );
      }
    }
    await new Promise((resolve) => setTimeout(resolve, LOOKUP_PAUSE_MS));
  }
}

/** One submission, which may be sent again after a failure without making a second version. */
export class Submitter {
  private mayBeSaved = false;

  constructor(
    private readonly params: ServiceRef,
    private readonly authorId: string,
    private readonly submission: Submission,
  ) {}

  async send(message: string): Promise<Outcome> {
    const earlier = this.mayBeSaved ? await this.findSaved() : undefined;
    const version = earlier ?? (await this.propose(message));
    return this.submission.publish && !version.publishedAt ? this.publish(version) : { version };
  }

  private async propose(message: string): Promise<VersionSummary> {
    const { params } = this;
    const { document: config, comments: yamlComments, base } = this.submission;
    const [taken] = base ? [] : await nameProblems(params);
    if (taken) throw new Error(taken.message);
    const body = {
      config,
      yamlComments,
      message,
      baseVersion: base?.version ?? null,
      source: 'console' as const,
    };
    this.mayBeSaved = true;
    try {
      return await call(versionRoutes.proposeVersion, { params, body });
    } catch (error) {
      const saved = !isRefusal(error) && (await lookUp(() => this.findSaved(), 'the version was saved'));
      if (saved) return saved;
      throw error;
    }
  }

  private async publish(version: VersionSummary): Promise<Outcome> {
    const params = { ...this.params, version: version.version };
    try {
      return { version: await call(versionRoutes.publishVersion, { params, body: {} }) };
    } catch (error) {
      // `wrong-state` is also the answer where an earlier try, or the browser's own, has published it.
      if (isRefusal(error) && error.code !== 'wrong-state') return { version, failure: error.message };
      const published = await lookUp(async () => {
        const current = await call(versionRoutes.getVersion, { params });
        return current.publishedAt ? current : undefined;
      }, `version ${version.version}, which is saved, went live`);
      return published ? { version: published } : { version, failure: (error as Error).message };
    }
  }

  private async findSaved(): Promise<VersionSummary | undefined> {
    const { params } = this;
    const { document, comments, base } = this.submission;
    const query = { source: 'console' as const, limit: RECENT_VERSIONS };
    const recent = await call(versionRoutes.listVersions, { params, query }).catch((error: unknown) => {
      if (error instanceof ApiError && error.status === 404) return { items: [] };
      throw error;
    });
    for (const { version, author, state, stale, baseVersion } of recent.items) {
      const isPast = stale || state === 'rejected' || state === 'superseded';
      if (isPast || author.id !== this.authorId || baseVersion !== (base?.version ?? null)) continue;
      const saved = await call(versionRoutes.getVersion, { params: { ...params, version } });
      const isSame =
        sameDocument(saved.config as QuotaDocument, document) && sameComments(saved.yamlComments, comments);
      if (isSame) return saved;
    }
    return undefined;
  }
}
