import { IDENTITY_WARNINGS, type IdentityWarning } from '@weir/policy';
import type { Notice, NoticeKind, Service } from './types';

const MESSAGES: Record<NoticeKind, string> = {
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
  'missing-cost':
    "An upstream's successful answer had no number in a rule's `costHeader`, so the rule charged nothing. " +
    'Have the upstream send it as a header or a trailer, with 0 for an answer that is free.',
  'estimated-cost':
    "A client left, and the upstream's `costHeader` did not come in time, so the rule's recent mean was charged. " +
    'Where the upstream knows the cost at the start, have it send a header in place of a trailer.',
};

const IDENTITY_KINDS = Object.keys(IDENTITY_WARNINGS) as IdentityWarning[];
const USER_WARNINGS = IDENTITY_WARNINGS['untrusted-user-header'] | IDENTITY_WARNINGS['unverified-jwt'];

/** Counts, by service and kind, the requests that were not counted as the service's owner meant. */
export class Notices {
  private readonly byService = new Map<string, Partial<Record<NoticeKind, Notice>>>();

  constructor(private readonly onFirst?: (notice: Notice) => void) {}

  count({ id: service }: Service, kind: NoticeKind): void {
    let notices = this.byService.get(service);
    if (!notices) this.byService.set(service, (notices = {}));
    const notice = (notices[kind] ??= { service, kind, message: MESSAGES[kind], count: 0 });
    if (++notice.count === 1) this.onFirst?.(notice);
  }

  countIdentityWarnings(service: Service, warnings: number): void {
    // A rejected user matters only if a rule fell back to the address, and is then the cause to report.
    const fellBack = warnings & IDENTITY_WARNINGS['missing-caller'];
    const hidden = fellBack && warnings & USER_WARNINGS ? IDENTITY_WARNINGS['missing-caller'] : USER_WARNINGS;
    for (const kind of IDENTITY_KINDS)
      if (warnings & ~hidden & IDENTITY_WARNINGS[kind]) this.count(service, kind);
  }

  all(): Notice[] {
    return [...this.byService.values()].flatMap((notices) => Object.values(notices));
  }

  keepOnly(isLive: (serviceId: string) => boolean): void {
    for (const id of this.byService.keys()) if (!isLive(id)) this.byService.delete(id);
  }
}
