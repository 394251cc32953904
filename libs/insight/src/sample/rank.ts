import { HIGHEST_RANK } from '@weir/contracts';

/** The end of a fingerprint is as random as the whole. */
const FINGERPRINT_CHARACTERS = 12;

/**
 * A hash that decides whether a caller is sampled: half of all callers have rank 0, a quarter rank 1, and so on.
 * Every node computes the same rank, so a caller is recorded everywhere or nowhere.
 * Stored samples depend on this function, so it must not change.
 */
export function rankOf(caller: string): number {
  let hash = 0x811c9dc5;
  const start = caller.startsWith('apiKey:') ? caller.length - FINGERPRINT_CHARACTERS : 0;
  for (let at = start; at < caller.length; at++) hash = Math.imul(hash ^ caller.charCodeAt(at), 0x01000193);
  // Without this mixing, names that differ only at their end would share their high bits.
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return Math.min(Math.clz32(hash), HIGHEST_RANK);
}
