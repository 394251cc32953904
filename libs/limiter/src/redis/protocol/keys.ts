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

/** Each partition's, on a cluster. */
export const SLOT_PREFIXES = HASH_TAGS.map((tag) => `${KEY_PREFIX}{${tag}}`);

const TAG_AT = KEY_PREFIX.length + 1;
const tagCodeOf = (key: string): number => key.charCodeAt(TAG_AT) * 128 + key.charCodeAt(TAG_AT + 1);
const partitionsByTag = new Map(SLOT_PREFIXES.map((prefix, partition) => [tagCodeOf(prefix), partition]));

export function partitionOfKey(key: string): number {
  return key[TAG_AT - 1] === '{' ? partitionsByTag.get(tagCodeOf(key))! : 0;
}

/** A key that is never written. */
export const probeKey = (keyPrefix: string): string => `${keyPrefix}probe`;
export const probeKeyBeside = (clusterKey: string): string =>
  probeKey(SLOT_PREFIXES[partitionOfKey(clusterKey)]!);
