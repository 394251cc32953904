import type { Logger } from '@weir/runtime';

/** The channel rights that Redis's ACL withholds from this control plane, or from the nodes of a location. */
export class MissingRights {
  private readonly missing = new Map<'publish' | 'subscribe' | 'nodes', string>();

  constructor(private readonly log: Logger) {}

  /** Without a description, the right is there again. */
  set(kind: 'publish' | 'subscribe' | 'nodes', description?: string | null): void {
    if (!description) return void this.missing.delete(kind);
    if (!this.missing.has(kind)) this.log.warn(description);
    this.missing.set(kind, description);
  }

  get problem(): string | undefined {
    if (this.missing.size === 0) return undefined;
    return `Nodes may not show in the fleet, or may get changes a second late. ${[...this.missing.values()].join('. ')}`;
  }
}
