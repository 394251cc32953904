import { fingerprint, isFingerprint } from '../matching/secrets';
import { readCaller, withoutKeyPrefix } from '../matching/typed-caller';

/** For what an operator types, which may be a key or its fingerprint. Never for what a request carries. */
export function asFingerprint(keyOrFingerprint: string): string {
  return isFingerprint(keyOrFingerprint) ? keyOrFingerprint.toLowerCase() : fingerprint(keyOrFingerprint);
}

/** For a key in an override's `callers`. A shortened fingerprint stays as it is, for the document's check to refuse. */
export function concealKey(typed: string): string {
  const key = withoutKeyPrefix(typed);
  return readCaller(`apiKey:${key}`).isShortened ? key : asFingerprint(key);
}

/** Cuts every fingerprint in `text` down to its first 8 digits, for display. */
export function shortFingerprint(text: string): string {
  return text.replace(/(sha256:[0-9a-f]{8})[0-9a-f]{56}/g, '$1…');
}
