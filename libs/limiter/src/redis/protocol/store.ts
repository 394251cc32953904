/**
 * What the limiter needs of Redis. Counters are divided into partitions, whose keys may go to one script call
 * together: a single one on one server, and one for each hash tag on a cluster.
 */
export interface Store {
  /** One for each partition. */
  readonly keyPrefixes: readonly string[];
  /** Partitions on the same shard fail together. */
  shardOf(partition: number): string | undefined;
  /** Runs the script at most once. Rejects with a `StoreError`. */
  run(partition: number, keys: string[], batch: Buffer): Promise<Buffer>;
  /** Runs lua/traffic.lua, with keys of the first partition. */
  exchangeTraffic(
    keys: string[],
    line: string,
    roundMs: number,
  ): Promise<[roundLeftMs: number, lines: string]>;
  /** Calls the listener when the first attempt to connect has ended, and whenever a connection breaks. */
  onConnectionChange(listener: () => void): void;
  close(): void;
}

/**
 * - `not-run`: the script certainly didn't run.
 * - `slot-moving`: it didn't run, because the keys' slot is between two shards. One key at a time would work.
 * - `reply-lost`: it may have run.
 */
export type StoreErrorKind = 'not-run' | 'slot-moving' | 'reply-lost';

export class StoreError extends Error {
  constructor(
    readonly kind: StoreErrorKind,
    message: string,
  ) {
    super(message);
  }
}
