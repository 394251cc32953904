import { createHash, randomBytes } from 'node:crypto';

/** The prefix lets a secret scanner recognise a leaked token. */
export function newSecret(prefix: string = ''): string {
  return prefix + randomBytes(32).toString('base64url');
}

/** A random secret cannot be guessed, so a fast hash is enough to store it by. */
export function hashSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

export function daysFromNow(days: number): Date {
  return new Date(Date.now() + days * 86_400_000);
}

export function unexpired(): { expiresAt: { gt: Date } } {
  return { expiresAt: { gt: new Date() } };
}
