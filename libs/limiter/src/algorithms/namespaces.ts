import { hash } from 'node:crypto';
import type { LimitSpec } from '../types';

/** 108 bits, in base64url. */
export const DIGEST_LENGTH = 18;
/** A longer caller is keyed by its digest, so that an entry's size is bounded. */
const MAX_CALLER_KEY_LENGTH = 160;

const LONE_SURROGATE = /\p{Surrogate}/u;

export function digest(text: string): string {
  // UTF-8 would turn every lone surrogate into the same character; JSON spells them out.
  const unambiguous = LONE_SURROGATE.test(text) ? `\n${JSON.stringify(text)}` : text;
  return hash('sha256', unambiguous, 'base64url').slice(0, DIGEST_LENGTH);
}

/** The counters of one scope, algorithm and window, by `callerKey`. Limits of any amount share them. */
export class CounterNamespace<Entry> {
  readonly entries = new Map<string, Entry>();

  constructor(
    private readonly name: string,
    readonly scope: string,
  ) {}

  /** The name of a counter in Redis and on disk, from which its caller can't be read. */
  digestOf(callerKey: string): string {
    return digest(this.name + callerKey);
  }
}

// A combination of two fingerprints, such as a key and a model, is already a long caller. A busy one is hashed only once.
const recentKeys = new Map<string, string>();
const MAX_RECENT_KEYS = 2000;
const MAX_RECENT_CALLER_LENGTH = 400;

/** A caller's key in a namespace. A digest is padded past the longest plain key, so that the two never collide. */
export function callerKey(caller: string): string {
  if (caller.length <= MAX_CALLER_KEY_LENGTH) return caller;
  let key = recentKeys.get(caller);
  if (key !== undefined) return key;
  key = digest(`:${caller}`).padEnd(MAX_CALLER_KEY_LENGTH + 1);
  if (recentKeys.size === MAX_RECENT_KEYS) recentKeys.clear();
  if (caller.length <= MAX_RECENT_CALLER_LENGTH) recentKeys.set(caller, key);
  return key;
}

/** Keeps a namespace only while a limit or a counter refers to it, so that old configs leave nothing behind. */
export class CounterNamespaces<Entry> {
  private readonly byName = new Map<string, WeakRef<CounterNamespace<Entry>>>();
  private readonly cleanup = new FinalizationRegistry<string>((name) => {
    if (!this.byName.get(name)?.deref()) this.byName.delete(name);
  });

  of({ scope, algorithm, windowMs, calendarMonth, kind }: LimitSpec): CounterNamespace<Entry> {
    const name = JSON.stringify([
      scope,
      algorithm,
      calendarMonth ? 'month' : windowMs,
      ...(kind ? [kind] : []),
    ]);
    let namespace = this.byName.get(name)?.deref();
    if (!namespace) {
      namespace = new CounterNamespace(name, scope);
      this.byName.set(name, new WeakRef(namespace));
      this.cleanup.register(namespace, name);
    }
    return namespace;
  }
}
