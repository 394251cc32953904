// Whoever reaches the decision service can spend and refund in any caller's name. This file says who may.
import { timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { HttpRequest } from '@weir/http';

export const TOKEN_HEADER = 'x-weir-token';

export type TokenCheck = (offered: string | undefined) => boolean;

/** Compares in constant time. Without a token, nothing passes. */
export function tokenCheck(token: string | undefined): TokenCheck {
  if (!token) return () => false;
  const expected = Buffer.from(token);
  return (offered = '') => {
    const given = Buffer.from(offered);
    const sameLength = given.length === expected.length;
    return timingSafeEqual(sameLength ? given : expected, expected) && sameLength;
  };
}

/** `peer` is a socket's address as Node formats it, so no other spelling of loopback can occur. */
export function isLoopback(peer: string): boolean {
  return peer.startsWith('127.') || peer === '::1' || peer.startsWith('::ffff:127.');
}

/** Every browser marks what a page sends to loopback with one of these, and a page cannot remove them. */
export function isFromBrowser(request: HttpRequest): boolean {
  return request.header('origin') !== undefined || request.header('sec-fetch-site') !== undefined;
}

/**
 * Detects DNS rebinding. A site that points its own name at 127.0.0.1 is then the same origin, and its page may
 * send any header. But `Host` still shows that name with this port.
 */
export function mayBeRebound(host: string | undefined, ownPortSuffix: string): boolean {
  if (!host?.endsWith(ownPortSuffix)) return false;
  const name = host.slice(0, -ownPortSuffix.length);
  if (name === '127.0.0.1') return false;
  return !(name.startsWith('[') || isIP(name) !== 0 || /(^|\.)localhost$/i.test(name));
}
