import type { z } from 'zod';
import type { Permission } from './permissions';

export const apiPrefix = '/api/v1';

export const sessionCookie = 'weir_session';

/** A request that changes something and is authenticated by the cookie must carry this header, with any value. */
export const csrfHeader = 'x-weir-csrf';

/**
 * `open` needs nothing, `authenticated` any token or session, and `session` a person's cookie.
 * A permission is checked in the path's `{tenant}`; a path without one needs it in some tenant.
 */
export type Access = 'open' | 'authenticated' | 'session' | Permission;

/** One REST operation. The server's routing, guard, validation and OpenAPI document all read it. */
export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Below `apiPrefix`, with `{name}` for each of `params`. */
  path: string;
  access: Access;
  summary: string;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Absent: the answer is empty, or a file of `mediaType`. */
  answer?: z.ZodType;
  mediaType?: string;
  /** By default 200, or 204 for an empty answer. */
  status?: number;
}

type RequestPart = 'params' | 'query' | 'body';

/** What a client gives: `{ params, query, body }`, as far as the route has them. */
export type RouteRequest<R extends Route> = { [P in RequestPart & keyof R]: z.input<R[P]> };
/** The same once validated, as a controller gets it. */
export type RouteInput<R extends Route> = { [P in RequestPart & keyof R]: z.output<R[P]> };
export type RouteAnswer<R extends Route> = R extends { answer: z.ZodType } ? z.output<R['answer']> : void;

/** The path and query of a call. Query values that are undefined or empty are left out. */
export function routeUrl(
  route: Route,
  { params = {}, query = {} }: { params?: object; query?: object } = {},
): string {
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String((params as Record<string, unknown>)[name])),
  );
  const search = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== '')
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`)
    .join('&');
  return `${apiPrefix}${path}${search && `?${search}`}`;
}
