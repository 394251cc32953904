import { welcomePath, type IssuedLink, type Role } from '@weir/contracts';
import type { Transaction } from '../database/database';
import { daysFromNow, hashSecret, newSecret } from './secrets';

type LinkPurpose =
  | { kind: 'setup' }
  | { kind: 'invitation'; email: string; tenant: string; role: Role }
  /** With a role, it also makes its user an admin of the installation. */
  | { kind: 'reset'; email: string; role?: 'admin' };

const DAYS_VALID = { setup: 1, invitation: 7, reset: 1 };

export async function issueLink(
  tx: Transaction,
  origin: string,
  purpose: LinkPurpose,
  sponsorId: string | null = null,
): Promise<IssuedLink & { id: string }> {
  await tx.link.deleteMany({ where: { expiresAt: { lte: new Date() } } });
  // A new link replaces the last. Setup links stay, since each of several control planes prints its own.
  if (purpose.kind !== 'setup') await tx.link.deleteMany({ where: { ...purpose, role: undefined } });
  const secret = newSecret();
  const { id, expiresAt } = await tx.link.create({
    data: {
      ...purpose,
      sponsorId,
      secretHash: hashSecret(secret),
      expiresAt: daysFromNow(DAYS_VALID[purpose.kind]),
    },
  });
  return { id, link: `${origin}${welcomePath}#${secret}`, expiresAt: expiresAt.toISOString() };
}

export function countAdmins(db: Transaction): Promise<number> {
  return db.account.count({ where: { kind: 'person', admin: true, disabled: false } });
}
