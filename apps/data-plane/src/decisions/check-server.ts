import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HttpRequest, problem, sendAnswer, type Answer } from '@weir/http';
import { createFront, type Reply } from '../lane';
import type { Health, Listener } from '../listener';
import { CheckRoutes } from './check-routes';
import { MAX_WAITING, type DecisionOptions } from './options';
import { BodyReader } from './request-body';

/** nginx lets 32 KB of a client's headers through, and adds its own. */
const MAX_HEAD_BYTES = 64 * 1024;

export function createCheckServer(options: DecisionOptions & { health: Health }): Listener {
  const { engine, health, token, log, maxWaiting = MAX_WAITING } = options;
  const bodies = new BodyReader();
  let waiting = 0;
  const routes = new CheckRoutes(engine, health, token, () => waiting >= maxWaiting);

  function deliver(answer: Answer | Promise<Answer>, reply: Pick<Reply, 'answer'>): void {
    if ('status' in answer) return reply.answer(answer);
    waiting++;
    const finish = (made: Answer): void => {
      waiting--;
      reply.answer(made);
    };
    answer.then(finish, (error: unknown) => {
      log.error({ err: error }, 'A check failed');
      finish(problem(500, 'Weir failed on this request.'));
    });
  }

  function lean(request: HttpRequest, body: string, reply: Reply): void {
    const route = routes.route(request);
    deliver(typeof route === 'function' ? route(Buffer.from(body, 'latin1')) : route, reply);
  }

  function general(request: IncomingMessage, response: ServerResponse): void {
    const route = routes.route(HttpRequest.from(request));
    deliver(typeof route === 'function' ? bodies.read(request, route) : route, {
      answer: (answer) => sendAnswer(response, answer),
    });
  }

  const front = createFront({ log, lean, general, maxHeaderSize: MAX_HEAD_BYTES });
  front.server.on('listening', () => {
    routes.portSuffix = `:${(front.server.address() as AddressInfo).port}`;
  });
  return front;
}
