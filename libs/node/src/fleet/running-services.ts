import { serviceIdOf, type RunningService, type ServiceEntry } from '@weir/contracts';
import type { Engine, ServiceConfig } from '@weir/engine';
import { checkDocument, formatProblem, resolveDocument, type ServicePolicy } from '@weir/policy';
import { messageOf, type Logger } from '@weir/runtime';

/** An entry that could be read. A retirement has no config. */
interface ValidEntry {
  entry: ServiceEntry;
  config?: ServiceConfig;
}

/** A service's latest revision, and its latest entry that could be read. */
export interface ServiceUpdate {
  id: string;
  revision: number;
  good?: ValidEntry;
  problem?: string;
}

/** The revision of a service that an earlier installation left behind: any entry replaces it. */
const INHERITED = 0;

function policyOf(stored: unknown): ServicePolicy {
  const { document, problems } = checkDocument(stored);
  if (!document)
    throw new Error(
      problems
        .slice(0, 1)
        .map((problem) => formatProblem(problem))
        .join(),
    );
  return resolveDocument(document);
}

/** Never throws: an entry that can't be read arrives with its problem. */
export function readUpdate(id: string, revision: number, read: () => ServiceEntry): ServiceUpdate {
  try {
    const entry = read();
    const { tenant, version, document } = entry;
    const config = version === null ? undefined : { tenant, version, policy: policyOf(document) };
    return { id, revision: entry.revision, good: { entry, config } };
  } catch (error) {
    return { id, revision, problem: messageOf(error) };
  }
}

export const updateOf = (entry: ServiceEntry): ServiceUpdate =>
  readUpdate(serviceIdOf(entry), entry.revision, () => entry);

/** The services that a worker enforces. Each only ever moves to a later revision, and is removed only by a retirement. */
export class RunningServices {
  /** When the first config came, even an empty one, by `performance.now()`. */
  configuredAt: number | undefined;
  private readonly held = new Map<string, ServiceUpdate>();

  constructor(private readonly node: { engine: Engine; log: Logger }) {}

  /** One that couldn't be read is tried again, since its copy may have been mended. */
  wants(id: string, revision: number): boolean {
    const held = this.held.get(id);
    return !held || revision > held.revision || (revision === held.revision && held.problem !== undefined);
  }

  /** For a change of installation: the new one's revisions can't be compared with those held. */
  markInherited(): void {
    for (const held of this.held.values()) held.revision = INHERITED;
  }

  /** Applies all the updates in one swap. Returns whether anything changed. */
  apply(updates: readonly ServiceUpdate[], { dropInherited = false } = {}): boolean {
    let changed = this.configuredAt === undefined;
    for (const update of updates) {
      const { id, revision, problem } = update;
      const held = this.held.get(id);
      if (!this.wants(id, revision) || (problem && revision === held?.revision)) continue;
      if (problem)
        this.node.log.error({ service: id }, `Its new version can't be read and is not used: ${problem}`);
      this.held.set(id, { ...update, good: update.good ?? held?.good });
      changed = true;
    }
    for (const { id, revision } of dropInherited ? this.held.values() : []) {
      if (revision === INHERITED) changed = this.held.delete(id);
    }
    if (changed) this.enforce();
    return changed;
  }

  lastGood(): ServiceEntry[] {
    return [...this.held.values()].flatMap(({ good, revision }) =>
      good ? [{ ...good.entry, revision: Math.min(revision, good.entry.revision) }] : [],
    );
  }

  report(): RunningService[] {
    return [...this.held.values()].map(({ id, revision, good, problem }) => ({
      id,
      version: good?.entry.version ?? null,
      revision,
      problem,
    }));
  }

  private enforce(): void {
    // Oldest first: after a database is restored, two services may claim one route, and the later should have it.
    const oldestFirst = [...this.held.values()].sort((a, b) => a.revision - b.revision);
    this.node.engine.configure(oldestFirst.flatMap(({ good }) => good?.config ?? []));
    this.configuredAt ??= performance.now();
  }
}
