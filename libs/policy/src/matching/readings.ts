import { MAX_PATTERN_SEGMENTS } from './path-pattern';
import type { RequestFacts } from './request';
import { pathOf, resolvePath } from './target';
import { bytesOfEscapes, textOfBytes } from './text';

/** A path as some server understands it: its segments, unescaped, without the empty ones. */
export type PathReading = readonly string[];

type PathTransform = (path: string) => string;

const backslashes: PathTransform = (path) => path.replaceAll('\\', '/');
const escapedSlashes: PathTransform = (path) => path.replace(/%2f/gi, '/');
const escapedBackslashes: PathTransform = (path) => path.replace(/%5c/gi, '/');
const withoutParameters: PathTransform = (path) => path.replace(/;[^/]*/g, '');
const upToSemicolon: PathTransform = (path) => path.replace(/;.*/s, '');
const mergedSlashes: PathTransform = (path) => path.replace(/\/{2,}/g, '/');
const withoutTabs: PathTransform = (path) => path.replaceAll('\t', '');
const trimmed: PathTransform = (path) => path.trimEnd();
const withoutAuthority: PathTransform = (path) => path.replace(/^\/{2,}[^/]*\/?/, '/');

/** What families of servers do to a path before they route it. A fixed list bounds the work of any target. */
const SERVER_NORMALIZATIONS: readonly (readonly PathTransform[])[] = [
  [], // Express, Go
  [backslashes], // Node's `url.parse`, before a query
  [backslashes, trimmed], // the same without one, and Express where it falls back on that
  [backslashes, trimmed, withoutAuthority], // the same after `//user@host`
  [backslashes, withoutTabs, withoutAuthority, resolvePath], // `new URL(target, base)`
  [escapedSlashes], // WSGI and ASGI
  [escapedSlashes, mergedSlashes, resolvePath], // nginx
  [withoutParameters], // Spring
  [withoutParameters, mergedSlashes, resolvePath], // Tomcat, Jetty
  [upToSemicolon], // Fastify 4
  [backslashes, escapedSlashes, escapedBackslashes, mergedSlashes, resolvePath], // IIS
  [backslashes, escapedSlashes, escapedBackslashes, withoutParameters, mergedSlashes, resolvePath], // one server behind another
];

/** Matches, up to the query, a path that all servers read alike. */
const PLAIN = /^(?=\/)(?:\/[^/.%;\\#?\t\f\x80-\xff][^/%;\\#?\t\f\x80-\xff]*){0,64}\/?(?:\?|$)/;

const DOT_SEGMENT = /\/(?:\.|%2e){1,2}(?:[/#]|$)/i;

const SLASH = 0x2f;
const QUESTION_MARK = 0x3f;

// Routing and matching ask about the same target one after the other.
let lastTarget = '/';
let lastIsPlain = true;
let lastReadings: readonly PathReading[] = [[]];

/** Every way in which common servers read a target's path. Nearly always there is one. */
export function readingsOf(target: string): readonly PathReading[] {
  if (target !== lastTarget) {
    lastIsPlain = PLAIN.test(target);
    lastReadings = lastIsPlain ? [plainSegments(target)] : allReadings(pathOf(target));
    lastTarget = target;
  }
  return lastReadings;
}

/**
 * Only Weir's proxy is sure to resolve a path before it goes on. Elsewhere a router may get it as it was sent, and take
 * `..` for a segment like any other, so that `/graphql/../x` lies below `/graphql`.
 */
export function readingsFor({ target = '/', peerIsGateway }: RequestFacts): readonly PathReading[] {
  const readings = readingsOf(target);
  if (lastIsPlain || !peerIsGateway) return readings;
  const path = pathOf(target);
  return DOT_SEGMENT.test(path) ? allReadings(path, true) : readings;
}

function plainSegments(target: string): PathReading {
  // Sized for the usual path, since growing an array costs more than shortening it.
  const segments = ['', '', '', ''];
  let count = 0;
  let start = 1;
  let end = 1;
  for (; end < target.length; end++) {
    const code = target.charCodeAt(end);
    if (code === QUESTION_MARK) break;
    if (code !== SLASH) continue;
    segments[count++] = target.slice(start, end);
    start = end + 1;
  }
  if (start < end) segments[count++] = target.slice(start, end);
  while (segments.length > count) segments.pop();
  return segments;
}

function allReadings(path: string, keepsDotSegments = false): PathReading[] {
  const paths = new Set<string>();
  for (const sent of new Set([path.replace(/#.*/s, ''), path])) {
    // Weir's proxy forwards the resolved path; another gateway may forward it as it was sent.
    const resolved = resolvePath(sent);
    for (const steps of SERVER_NORMALIZATIONS) {
      paths.add(follow(steps, resolved));
      if (sent !== resolved && (keepsDotSegments || steps.includes(resolvePath)))
        paths.add(follow(steps, sent));
    }
  }
  return [...paths].map(unescapedSegments);
}

function follow(steps: readonly PathTransform[], path: string): string {
  return steps.reduce((result, step) => step(result), path);
}

function unescapedSegments(path: string): PathReading {
  // Keeps one segment more than a pattern can have, so that a longer path doesn't match as an exact one.
  return mergedSlashes(path)
    .split('/', MAX_PATTERN_SEGMENTS + 2)
    .filter((segment) => segment !== '')
    .map((segment) => textOfBytes(bytesOfEscapes(segment)));
}
