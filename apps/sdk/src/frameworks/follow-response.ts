// Tells a running request of what an application does with a response of `node:http` or `node:http2`.
import type { HeaderReader } from '@weir/engine';
import type { HeaderList } from '@weir/http';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { RunningRequest } from '../core/running-request';
import { socketOf } from './node-request';

type Method = (this: ServerResponse, ...given: unknown[]) => unknown;
type Methods = Record<'writeHead' | 'write' | 'end' | 'addTrailers', Method>;

const EXPOSED = 'Access-Control-Expose-Headers';

export function setHeaders(response: ServerResponse, headers: Readonly<HeaderList>): void {
  for (let at = 0; at < headers.length; at += 2) {
    const name = headers[at]!;
    const value = headers[at + 1]!;
    // The application's CORS handling may expose headers of its own.
    const own = name === EXPOSED ? response.getHeader(name)?.toString() : undefined;
    if (!own?.includes(value)) response.setHeader(name, own ? `${own}, ${value}` : value);
  }
}

/** `given` is an argument of `writeHead` or `addTrailers`: an object, a list of pairs, or names and values in turn. */
function readerOf(given: unknown, response?: ServerResponse): HeaderReader {
  return (name) => {
    const list = (Array.isArray(given) ? given : Object.entries(given ?? {})) as unknown[];
    const flat = Array.isArray(list[0]) ? list.flat() : list;
    const at = flat.findIndex((each, index) => index % 2 === 0 && String(each).toLowerCase() === name);
    return ((at < 0 ? response?.getHeader(name) : flat[at + 1]) as string | undefined)?.toString();
  };
}

/** The responses that wait behind another on a connection. Node tells them nothing when that closes. */
const pipelined = new WeakMap<Socket, Set<RunningRequest>>();

function followPipelined(socket: Socket, response: ServerResponse, running: RunningRequest): void {
  const waiting = pipelined.get(socket) ?? new Set();
  if (!pipelined.has(socket)) socket.once('close', () => waiting.forEach((each) => each.onClientLeft()));
  pipelined.set(socket, waiting.add(running));
  response.once('close', () => waiting.delete(running));
}

/** Each piece is read after it has been passed on, so that the head has come first and nothing is delayed. */
function followBody(response: ServerResponse, running: RunningRequest, noteHead: () => void): void {
  const methods = response as unknown as Methods;
  const { write, end, addTrailers } = methods;
  // Some responses `write` what their `end` is given.
  let isEnding = false;
  function read([chunk, encoding]: unknown[]): void {
    noteHead();
    if (!running.readsAnswer) return;
    if (chunk instanceof Uint8Array) running.onData(chunk);
    else if (typeof chunk === 'string')
      running.onData(
        Buffer.from(chunk, typeof encoding === 'string' ? (encoding as BufferEncoding) : 'utf8'),
      );
  }
  methods.write = function (...given) {
    const result = write.apply(this, given);
    if (!isEnding) read(given);
    return result;
  };
  methods.end = function (...given) {
    if (isEnding) return end.apply(this, given);
    isEnding = true;
    const result = end.apply(this, given);
    read(given);
    if (running.hasLeft) void running.onEnd();
    return result;
  };
  methods.addTrailers = function (trailers) {
    noteHead();
    running.onTrailers(readerOf(trailers));
    return addTrailers.call(this, trailers);
  };
}

export function followResponse(
  request: IncomingMessage,
  response: ServerResponse,
  running: RunningRequest,
): void {
  const methods = response as unknown as Methods;
  const { writeHead } = methods;
  function noteHead(status = response.statusCode, given?: unknown): void {
    const headers = running.onHead(status, readerOf(given, response));
    if (headers && !response.headersSent) setHeaders(response, headers);
  }
  methods.writeHead = function (...given) {
    noteHead(Number(given[0]), typeof given[1] === 'string' ? given[2] : (given[2] ?? given[1]));
    return writeHead.apply(this, given);
  };
  if (running.isMetered) followBody(response, running, noteHead);

  function onClose(): void {
    if (!response.writableEnded) return running.onClientLeft();
    noteHead();
    void running.onEnd();
  }
  // Either may have happened while the request was being decided.
  const socket = socketOf(request, response);
  if (socket?.destroyed || response.writableEnded) return onClose();
  response.once('close', onClose);
  if (socket && response.socket === null) followPipelined(socket, response, running);
}
