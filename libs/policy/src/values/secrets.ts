import { fingerprint, isFingerprint } from '../matching/secrets';

/** For what an operator types, which may be a key or its fingerprint. Never for what a request carries. */
export function asFingerprint(keyOrFingerprint: string): string {
  return isFingerprint(keyOrFingerprint) ? keyOrFingerprint.toLowerCase() : fingerprint(keyOrFingerprint);
}

/** Cuts every fingerprint in `text` down to its first 8 digits, for display. */
export function shortFingerprint(text: string): string {
  return text.replace(/(sha256:[0-9a-f]{8})[0-9a-f]{56}/g, '$1…');
}
