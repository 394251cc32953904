import { whoMay, type FieldProblem, type Permission, type ProblemDocument } from '@weir/contracts';
import { STATUS_CODES } from 'node:http';

/** A refusal that the client can act on. It is answered as `application/problem+json`. */
export class ApiProblem extends Error {
  retryAfterSeconds?: number;

  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly errors?: FieldProblem[],
  ) {
    super(detail);
  }

  toDocument(): ProblemDocument {
    const { status, code, message: detail, errors } = this;
    return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail, code, errors };
  }
}

export function notFound(what: string): ApiProblem {
  return new ApiProblem(404, 'not-found', `There is no ${what}.`);
}

export function forbidden(permission: Permission): ApiProblem {
  return new ApiProblem(403, 'forbidden', whoMay(permission));
}

/** The detail spells out the first few, for clients that show nothing else. */
export function invalidFields(errors: FieldProblem[], status: number = 400): ApiProblem {
  const shown = errors.slice(0, 3).map(({ path, message }) => (path ? `${path}: ${message}` : message));
  if (errors.length > shown.length) shown.push(`and ${errors.length - shown.length} more`);
  return new ApiProblem(status, 'invalid', shown.join('; '), errors);
}

export function invalidField(path: string, message: string, status?: number): ApiProblem {
  return invalidFields([{ path, message }], status);
}
