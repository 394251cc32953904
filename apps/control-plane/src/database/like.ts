/** Prisma hands `contains` and `startsWith` to LIKE as they are, where `%` and `_` would be wildcards. */
export function escapeLike(text: string | undefined): string | undefined {
  return text?.replace(/[\\%_]/g, '\\$&');
}
