import {
  apiPrefix,
  listAll,
  problemDocumentSchema,
  routeUrl,
  type CallRoute,
  type ListedItem,
  type ProblemDocument,
  type Route,
  type RouteAnswer,
  type RouteRequest,
} from '@weir/contracts';
import { messageOf, UserError } from '@weir/runtime';
import { failure } from './output';

const TIMEOUT_MS = 120_000;

/** The control plane has understood the call, and refused it. */
export class ControlPlaneError extends UserError {
  readonly status: number;
  readonly code: string;

  constructor({ status, code, detail, errors = [] }: ProblemDocument) {
    const advice = status === 401 ? ' Check WEIR_TOKEN.' : '';
    const fields = errors
      .filter(({ message }) => !detail.includes(message))
      .map(({ path, message }) => `${path}: ${message}`);
    super(failure(detail + advice, ...fields).message);
    this.status = status;
    this.code = code;
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class Client {
  private readonly url: string;

  constructor(
    url: string,
    private readonly token: string,
  ) {
    this.url = url.replace(new RegExp(`(${apiPrefix})?/*$`), '');
  }

  readonly call: CallRoute = async (route, request) => {
    const { status, text } = await this.send(route, request);
    const json = parseJson(text);
    if (status < 300 && (json !== undefined || !route.answer)) return json as RouteAnswer<typeof route>;
    const problem = problemDocumentSchema.safeParse(json).data;
    if (problem) throw new ControlPlaneError(problem);
    throw failure(`${this.url} answered ${status}, but not as Weir's control plane does. Check WEIR_URL.`);
  };

  list<R extends Route>(route: R, request: RouteRequest<R>, limit?: number): Promise<ListedItem<R>[]> {
    return listAll(this.call, route, request, limit);
  }

  private async send(route: Route, request: object): Promise<{ status: number; text: string }> {
    const { body } = request as { body?: unknown };
    try {
      const response = await fetch(this.url + routeUrl(route, request), {
        method: route.method,
        headers: {
          authorization: `Bearer ${this.token}`,
          ...(body !== undefined && { 'content-type': 'application/json' }),
        },
        body: JSON.stringify(body),
        // Following a redirect would turn a POST into a GET.
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error).trim();
      throw failure(`Cannot reach the control plane at ${this.url}: ${cause}. Check WEIR_URL.`);
    }
  }
}
