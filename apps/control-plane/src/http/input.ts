import type { FieldProblem, Route } from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { ApiProblem, invalidField, invalidFields } from './problem';

export const MAX_BODY_MEGABYTES = 8;
const MAX_PROBLEMS = 200;
/** More than the largest document or batch of callers has. Parsed, 8 MB of `{},` would take hundreds of megabytes. */
const MAX_BODY_VALUES = 200_000;
/** Routes that need no token take only small bodies, so that a stranger can't keep the process busy. */
const MAX_OPEN_BODY_BYTES = 16 * 1024;

const notJson = (): ApiProblem =>
  new ApiProblem(415, 'not-json', 'Send the body as JSON, with the header Content-Type: application/json.');

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT] = Buffer.from('"\\,[{');

/** Counts the values in JSON without parsing it. An empty list or object counts twice. */
function countValues(json: Buffer): number {
  let count = 1;
  let inString = false;
  for (let index = 0; index < json.length; index++) {
    const byte = json[index];
    if (byte === QUOTE) inString = !inString;
    else if (byte === BACKSLASH) index++;
    else if (!inString && (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT)) count++;
  }
  return count;
}

/** Parses the body, which happens only after the guard has let its sender in. An empty body reads as `{}`. */
function parseBody({ access }: Route, { body, headers }: FastifyRequest): unknown {
  if (!Buffer.isBuffer(body) || body.length === 0) return {};
  const statesJson = /^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '');
  if (access === 'open') {
    if (body.length > MAX_OPEN_BODY_BYTES)
      throw new ApiProblem(413, 'too-large', 'This body may be at most 16 KB.');
    // A form on another site cannot send this type, so it cannot sign a visitor in either.
    if (!statesJson) throw notJson();
  }
  if (countValues(body) > MAX_BODY_VALUES) {
    throw invalidField(
      'body',
      'has over 200,000 values, the most that Weir reads at once. Split it up.',
      422,
    );
  }
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body)) ?? {};
  } catch {
    throw statesJson ? invalidField('body', 'is not valid JSON in UTF-8') : notJson();
  }
}

function fieldProblems(issue: z.core.$ZodIssue, part: string): FieldProblem[] {
  if (issue.code !== 'unrecognized_keys') {
    return [{ path: z.core.toDotPath(issue.path) || part, message: issue.message }];
  }
  return issue.keys.slice(0, MAX_PROBLEMS).map((key) => ({
    path: z.core.toDotPath([...issue.path, key.slice(0, 100)]),
    message: 'is not a known field',
  }));
}

function validate(schema: z.ZodType | undefined, part: string, read: () => unknown): unknown {
  if (!schema) return undefined;
  const result = schema.safeParse(read(), {
    error: ({ code, input }) => (code === 'invalid_type' && input === undefined ? 'is required' : undefined),
  });
  if (result.success) return result.data;
  throw invalidFields(
    result.error.issues.flatMap((issue) => fieldProblems(issue, part)).slice(0, MAX_PROBLEMS),
  );
}

export function readInput(
  route: Route,
  request: FastifyRequest,
): Record<'params' | 'query' | 'body', unknown> {
  return {
    params: validate(route.params, 'path', () => request.params),
    // A form's empty field means no filter.
    query: validate(route.query, 'query', () =>
      Object.fromEntries(Object.entries(request.query as object).filter(([, value]) => value !== '')),
    ),
    body: validate(route.body, 'body', () => parseBody(route, request)),
  };
}
