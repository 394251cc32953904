import { may, whoMay, type Me, type Permission } from '@weir/contracts';
import { createContext, use } from 'react';
import { useParams } from 'react-router';
import type { ServiceRef } from './paths';

export const SessionContext = createContext<Me | null>(null);

interface Session {
  me: Me;
  /** The tenant in the URL. */
  tenant: string;
  /** Why the person lacks a permission in this tenant, or undefined if they hold it. For `ActionButton`. */
  whyNot: (permission: Permission) => string | undefined;
}

export function useSession(): Session {
  const me = use(SessionContext);
  const { tenant = '' } = useParams();
  if (!me) throw new Error('Nobody is signed in.');
  return {
    me,
    tenant,
    whyNot: (permission) => (may(me, permission, tenant) ? undefined : whoMay(permission)),
  };
}

/** The service in the URL. */
export function useServiceRef(): ServiceRef {
  const { tenant = '', service = '' } = useParams();
  return { tenant, service };
}
