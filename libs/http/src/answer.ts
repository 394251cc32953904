import { STATUS_CODES } from 'node:http';

/** Names and values in turn, as in Node's `rawHeaders`. */
export type HeaderList = string[];

/** A whole response of Weir's own. Whoever sends it adds `Content-Length`. */
export interface Answer {
  readonly status: number;
  readonly headers: Readonly<HeaderList>;
  readonly body: string;
}

export const problemHeaders: Readonly<HeaderList> = [
  'Content-Type',
  'application/problem+json',
  'Cache-Control',
  'no-store',
];

/** A problem document (RFC 9457). `members` are added to its body. */
export function problem(
  status: number,
  detail: string,
  headers: Readonly<HeaderList> = [],
  members: Readonly<Record<string, unknown>> = {},
): Answer {
  return {
    status,
    headers: [...problemHeaders, ...headers],
    body: JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail, ...members }),
  };
}
