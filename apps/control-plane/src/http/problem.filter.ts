import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import { messageOf } from '@weir/runtime';
import type { FastifyReply } from 'fastify';
import { Database, databaseUnavailable } from '../database/database';
import { ControlPlaneOptions } from '../options';
import { MAX_BODY_MEGABYTES } from './input';
import { ApiProblem, notFound } from './problem';

// Prisma's codes for a lost server and a timed-out pool or transaction, and Postgres's for a shutdown.
const connectionTrouble =
  /\b(P10(01|02|08|17)|P20(24|28|37)|57P0\d|ECONN\w+)\b|Connection terminated|not queryable/;

// Postgres's code for a full disk, as the embedded database gives it and as Prisma quotes a server's.
const diskFull = /^53100 |Code: `53100`/;

export function sendProblem(reply: FastifyReply, problem: ApiProblem): void {
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  if (problem.retryAfterSeconds) reply.header('retry-after', problem.retryAfterSeconds);
  reply.status(problem.status).type('application/problem+json').send(JSON.stringify(problem.toDocument()));
}

/** What Nest or Fastify refused before a controller saw the request. Their messages may quote it. */
export function frameworkProblem(error: unknown): ApiProblem | undefined {
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === undefined || status >= 500) return undefined;
  if (status === 404) return notFound('such route; /api/docs lists them');
  if (status === 413)
    return new ApiProblem(413, 'too-large', `A body may be at most ${MAX_BODY_MEGABYTES} MB.`);
  return new ApiProblem(status, 'bad-request', "The request's URL or headers are malformed.");
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(
    private readonly database: Database,
    private readonly options: ControlPlaneOptions,
  ) {}

  async catch(error: unknown, host: ArgumentsHost): Promise<void> {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const problem = error instanceof ApiProblem ? error : frameworkProblem(error);
    sendProblem(reply, problem ?? (await this.diagnose(error, reply.request.routeOptions.url)));
  }

  private async diagnose(error: unknown, route: string | undefined): Promise<ApiProblem> {
    const cause = `${(error as { code?: string }).code ?? ''} ${messageOf(error)}`.trim();
    if (diskFull.test(cause)) {
      this.options.log.warn({ route, cause }, "The database's disk is full");
      const detail =
        "The database's disk is full, so nothing can be changed until there is room again. Limits are still enforced.";
      return new ApiProblem(507, 'disk-full', detail);
    }
    if (connectionTrouble.test(cause) || !(await this.database.isAvailable())) {
      this.options.log.warn({ route, cause }, 'The database is not answering');
      return databaseUnavailable();
    }
    this.options.log.error({ route, err: error }, 'A request failed');
    return new ApiProblem(
      500,
      'internal',
      "Something went wrong in Weir. The control plane's log has the cause.",
    );
  }
}
