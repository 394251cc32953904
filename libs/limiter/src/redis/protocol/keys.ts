// Where counters are kept. All of it is part of the stored format.

/** The digit is the format of keys and values. */
export const KEY_PREFIX = 'weir:c1:';

/**
 * A script's keys must share a slot, so a cluster's counters share these few hash tags, and a turn of the event
 * loop needs few calls. Tag N falls in the middle of the Nth 32nd of the slots.
 */
export const HASH_TAGS =
  '6u 4U Rd PD tf vF eG gg RG 06 6V 4v ed gD kQ iq Py G8 AX Cx gZ ez 2s 0S pC rc PZ Rz vX tx gy p8'.split(
    ' ',
  );

/** Hashes the rule and the caller, not the window, so that a rule's limits go to one script call. FNV-1a, then mixed. */
export function partitionOf(scope: string, callerKey: string, partitions: number): number {
  if (partitions === 1) return 0;
  let hash = 0x811c9dc5;
  for (const text of [scope, callerKey]) {
    for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return (hash >>> 16) % partitions;
}
