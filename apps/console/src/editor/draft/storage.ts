import { yamlCommentsSchema } from '@weir/contracts';
import { z } from 'zod';
import { concealContent } from './conceal';
import type { Draft } from './draft';

const mapping = z.record(z.string(), z.unknown());
const comments = yamlCommentsSchema.default([]);
/** Format 1 has no comments and no `editedAt`, and its `from` is the last part of its key. */
const storedSchema = z.object({
  format: z.literal([1, 2]),
  editedAt: z.number().default(0),
  from: z.int().optional(),
  base: z.object({ version: z.int(), document: mapping, comments }).nullable(),
  content: z.union([z.object({ data: mapping, comments }), z.object({ text: z.string() })]),
});

export interface DraftEntry {
  key: string;
  draft: Draft;
  editedAt: number;
  /** What this tab last read or wrote under `key`. */
  lastSeen: string | null;
  /** Whether the storage has the latest changes. */
  isStored: boolean;
}

/** What the keys of a person's drafts of one service start with. A new service's name is empty. */
export function draftScope(accountId: string, tenant: string, service: string): string {
  return `weir-draft:${JSON.stringify([accountId, tenant, service]).slice(0, -1)},`;
}

const newKey = (scope: string): string =>
  `${scope}"${crypto.getRandomValues(new Uint32Array(2)).join('-')}"]`;
const scopeOf = (key: string): string => key.slice(0, key.lastIndexOf(',') + 1);

/**
 * One tab's drafts. Its memory has them exactly as typed, and outlasts the editor and the session. The storage, which
 * all tabs share, has them with keys as fingerprints.
 */
export class DraftStore {
  private readonly edited = new Set<DraftEntry>();

  constructor(private readonly storage: Storage) {}

  /** Newest first. */
  list(scope: string): DraftEntry[] {
    const own = [...this.edited].filter(
      (entry) => entry.key.startsWith(scope) && (!entry.isStored || !this.isChangedElsewhere(entry)),
    );
    const keys = Array.from({ length: this.storage.length }, (_, index) => this.storage.key(index) ?? '');
    const stored = keys
      .filter((key) => key.startsWith(scope) && !own.some((entry) => entry.key === key))
      .flatMap((key) => this.load(key) ?? []);
    return [...own, ...stored].sort((one, other) => other.editedAt - one.editedAt);
  }

  /** Changes a draft in memory, or starts one if `entry` is a scope. */
  update(entry: DraftEntry | string, draft: Draft): DraftEntry {
    const { key, lastSeen } = typeof entry === 'string' ? { key: newKey(entry), lastSeen: null } : entry;
    const changed = { key, lastSeen, draft, editedAt: Date.now(), isStored: false };
    const updated = typeof entry === 'string' ? changed : Object.assign(entry, changed);
    this.edited.add(updated);
    return updated;
  }

  /** Stores every changed draft that can be, and tells whether all were. */
  flush(): boolean {
    for (const entry of this.edited) if (!entry.isStored) this.store(entry);
    return [...this.edited].every(({ isStored }) => isStored);
  }

  /** Stores a draft that was edited here again, if another tab has continued or removed it. */
  restore(entry: DraftEntry): void {
    if (this.edited.has(entry) && this.isChangedElsewhere(entry)) this.store(entry);
  }

  /** What another tab has made of it since stays. */
  remove(entry: DraftEntry): void {
    this.edited.delete(entry);
    if (!this.isChangedElsewhere(entry)) this.storage.removeItem(entry.key);
  }

  private isChangedElsewhere({ key, lastSeen }: DraftEntry): boolean {
    return this.storage.getItem(key) !== lastSeen;
  }

  /** If it can't be stored, its last stored state stays. */
  private store(entry: DraftEntry): void {
    // Two tabs never write to one key: the one that finds a change goes on as a draft of its own.
    if (this.isChangedElsewhere(entry))
      Object.assign(entry, { key: newKey(scopeOf(entry.key)), lastSeen: null });
    entry.isStored = false;
    const content = concealContent(entry.draft);
    if (!content) return;
    const json = JSON.stringify({ format: 2, editedAt: entry.editedAt, ...entry.draft, content });
    try {
      this.storage.setItem(entry.key, json);
      Object.assign(entry, { lastSeen: json, isStored: true });
    } catch {
      // The browser's storage is full. The editor says that the draft isn't stored.
    }
  }

  private load(key: string): DraftEntry | undefined {
    const lastSeen = this.storage.getItem(key);
    try {
      const { editedAt, from, base, content } = storedSchema.parse(JSON.parse(lastSeen ?? ''));
      const fromInKey = Number(/,(\d+)]$/.exec(key)?.[1]) || undefined;
      const draft = { base: base as Draft['base'], from: from ?? fromInKey, content };
      return { key, draft, editedAt, lastSeen, isStored: true };
    } catch {
      return undefined;
    }
  }
}
