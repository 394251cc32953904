import { text } from 'node:stream/consumers';
import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose';
import type { EngineOptions } from '../types';

export type Fetch = NonNullable<EngineOptions['fetch']>;

const MAX_AGE_MS = 5 * 60_000;
/** Anybody can send a token that names an unknown key, so that must not make a fetch each time. */
const PAUSE_BETWEEN_FETCHES_MS = 3000;
/** Pauses that a quiet time saves up, so that a rotation right after a fetch is seen at once. */
const SAVED_PAUSES = 3;
const MAX_BYTES = 2 ** 20;
const FETCH_TIMEOUT_MS = 5000;
/** How long after a fetch began requests still wait for it. */
const MAX_WAIT_MS = 500;

/**
 * The signing keys at one URL. jose's own remote set drops stale keys when the URL is down, and then makes
 * every request wait for a fetch; this one keeps the last keys, and makes nobody wait for a URL that hangs.
 */
export class KeySet {
  private keys: JWTVerifyGetKey | undefined;
  private staleAtMs = 0;
  private nextFetchAtMs = 0;
  private fetching = false;
  private failing = false;
  private hanging = false;
  private wait: Promise<void> | undefined;

  constructor(
    private readonly url: string,
    private readonly fetch: Fetch,
    private readonly now: () => number,
    private readonly onFailure: EngineOptions['onKeySetFailure'],
  ) {}

  readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      const key = await this.knownKeys()(header, token);
      if (this.now() >= this.staleAtMs) void this.refresh();
      return key;
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await this.refresh();
      return this.knownKeys()(header, token);
    }
  };

  /** Fetches, unless it is too soon. The promise ends when requests should stop waiting for the keys. */
  refresh(): Promise<void> | undefined {
    if (!this.fetching && this.now() >= this.nextFetchAtMs) {
      const fetched = this.load();
      this.wait = this.hanging
        ? undefined
        : Promise.race([fetched, new Promise<void>((resolve) => setTimeout(resolve, MAX_WAIT_MS).unref())]);
    }
    return this.wait;
  }

  private knownKeys(): JWTVerifyGetKey {
    if (!this.keys) throw new errors.JWKSNoMatchingKey();
    return this.keys;
  }

  private async load(): Promise<void> {
    this.fetching = true;
    const startMs = performance.now();
    try {
      const response = await this.fetch(this.url, {
        headers: { accept: 'application/jwk-set+json, application/json' },
        redirect: 'error',
        signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
      });
      const body = await text(bounded(response));
      if (!response.ok) throw new Error(`It answered ${response.status}.`);
      this.keys = createLocalJWKSet(JSON.parse(body) as JSONWebKeySet);
      this.staleAtMs = this.now() + MAX_AGE_MS;
      this.failing = false;
    } catch (error) {
      const { origin, pathname } = new URL(this.url);
      // `fetch` hides the reason, such as a bad certificate, in the cause.
      if (!this.failing) this.onFailure?.(origin + pathname, (error as Error).cause ?? error);
      this.failing = true;
    }
    this.fetching = false;
    this.hanging = this.failing && performance.now() - startMs > MAX_WAIT_MS;
    const earliestMs = this.now() - SAVED_PAUSES * PAUSE_BETWEEN_FETCHES_MS;
    this.nextFetchAtMs = Math.max(this.nextFetchAtMs, earliestMs) + PAUSE_BETWEEN_FETCHES_MS;
  }
}

async function* bounded({ body }: Response): AsyncIterable<Uint8Array> {
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw new Error('The key set is too large.');
    yield chunk;
  }
}
