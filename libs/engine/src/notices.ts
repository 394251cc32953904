import { IDENTITY_WARNINGS, type IdentityWarning } from '@weir/policy';
import type { Notice, Service } from './types';

const MESSAGES: Record<IdentityWarning, string> = {
  'untrusted-forwarded-for':
    'X-Forwarded-For came from a peer that is not a trusted proxy, so the peer was counted as the client. ' +
    'If it is your load balancer, add its address to WEIR_TRUSTED_PROXIES.',
  'untrusted-user-header':
    'The user header came from a peer that is not a trusted proxy, so the request was counted by its address. ' +
    'If that peer signs your users in, add its address to WEIR_TRUSTED_PROXIES.',
  'unverified-jwt':
    'A bearer token could not be verified, so the request was counted by its address. ' +
    'If that happens to genuine tokens, check jwksUrl, issuer, audience and claim under identity.user.jwt.',
  'missing-caller':
    'A request had no value for the `by` of a rule, so it was counted by its address. ' +
    'If your clients do send one, check `by` and `identity` in the quota document.',
};

const KINDS = Object.keys(IDENTITY_WARNINGS) as IdentityWarning[];
const USER_WARNINGS = IDENTITY_WARNINGS['untrusted-user-header'] | IDENTITY_WARNINGS['unverified-jwt'];

/** Counts the requests that were not identified as their service's owner meant. */
export class Notices {
  private readonly byService = new Map<string, Partial<Record<IdentityWarning, Notice>>>();

  constructor(private readonly onFirst?: (notice: Notice) => void) {}

  record(service: Service, warnings: number): void {
    // A user who was not believed matters only if a rule fell back, and then says more than "missing".
    const fellBack = warnings & IDENTITY_WARNINGS['missing-caller'];
    const told =
      warnings &
      ~(fellBack && warnings & USER_WARNINGS ? IDENTITY_WARNINGS['missing-caller'] : USER_WARNINGS);
    for (const kind of KINDS) if (told & IDENTITY_WARNINGS[kind]) this.count(service.id, kind);
  }

  all(): Notice[] {
    return [...this.byService.values()].flatMap((notices) => Object.values(notices));
  }

  keepOnly(isLive: (serviceId: string) => boolean): void {
    for (const id of this.byService.keys()) if (!isLive(id)) this.byService.delete(id);
  }

  private count(service: string, kind: IdentityWarning): void {
    let notices = this.byService.get(service);
    if (!notices) this.byService.set(service, (notices = {}));
    const notice = (notices[kind] ??= { service, kind, message: MESSAGES[kind], count: 0 });
    if (++notice.count === 1) this.onFirst?.(notice);
  }
}
