import { apiPrefix, sessionCookie } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import { originOf } from '../http/origin';

export const SESSION_DAYS = 14;

export function setSessionCookie(reply: FastifyReply, secret: string): void {
  reply.setCookie(sessionCookie, secret, {
    path: apiPrefix,
    httpOnly: true,
    sameSite: 'strict',
    // Over plain http, a browser would drop a secure cookie.
    secure: originOf(reply.request).startsWith('https:'),
    maxAge: SESSION_DAYS * 86_400,
  });
}

export function clearSessionCookie(reply: FastifyReply): void {
  reply.clearCookie(sessionCookie, { path: apiPrefix });
}
