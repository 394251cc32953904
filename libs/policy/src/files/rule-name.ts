import { fingerprint } from '../matching';

const MAX_SLUG_LENGTH = 90;

/** A valid name made of `words`: accents dropped, and anything else that a name can't hold turned into dashes. */
export function slugOf(words: string): string {
  return words
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^A-Za-z0-9_.]+/g, '-')
    .replace(/^[-_.]+/, '')
    .slice(0, MAX_SLUG_LENGTH)
    .replace(/-$/, '');
}

/** Tells apart things whose slugs are alike, by what they are and not by where they stand in a file. */
export function withDigest(slug: string, identity: string): string {
  return `${slug}-${fingerprint(identity).slice(-6)}`;
}
