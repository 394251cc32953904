import { createParamDecorator } from '@nestjs/common';
import { idSchema, roleAllows, type AccountRef, type Grants, type Permission } from '@weir/contracts';
import type { Account, Prisma } from '../database/generated/client';
import { escapeLike } from '../database/like';

/** Who is behind a request, with the roles that they hold at this moment. */
export interface Actor extends AccountRef, Grants {
  email: string | null;
  /** The person who made the service account's token in use. */
  sponsorId?: string | null;
  /** Set when the request came with a cookie. */
  sessionHash?: string;
}

/** For another feature whose rows name an account: what its query may join, and how it may filter. */
export const accountRef = { select: { id: true, name: true, kind: true } } as const;

export function accountsMatching(text: string): Prisma.AccountWhereInput {
  if (idSchema.safeParse(text).success) return { id: text };
  const part = { contains: escapeLike(text), mode: 'insensitive' } as const;
  return { OR: [{ name: part }, { kind: 'person', handle: part }] };
}

export const withMemberships = { include: { memberships: { orderBy: { tenant: 'asc' } } } } as const;

export function actorOf({ id, name, kind, handle, admin, memberships }: Account & Grants): Actor {
  return { id, name, kind, email: kind === 'person' ? handle : null, admin, memberships };
}

/** The tenants in which a permission is held. Undefined: all of them. */
export function tenantsWith(actor: Actor, permission: Permission): string[] | undefined {
  if (actor.admin) return undefined;
  return actor.memberships.filter(({ role }) => roleAllows(role, permission)).map(({ tenant }) => tenant);
}

export const Acting = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<{ actor: Actor }>().actor,
);
