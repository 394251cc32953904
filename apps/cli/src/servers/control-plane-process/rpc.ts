import { messageOf, UserError } from '@weir/runtime';
import type { EventEmitter } from 'node:events';

/** A child process, or the child's own `process`. */
interface IpcChannel extends EventEmitter {
  send?(message: object, callback: (error: Error | null) => void): boolean;
}

type Methods<Api> = Record<keyof Api, (...args: never[]) => unknown>;

export type Call<Api extends Methods<Api>> = <Name extends keyof Api>(
  method: Name,
  ...args: Parameters<Api[Name]>
) => Promise<Awaited<ReturnType<Api[Name]>>>;

type RpcRequest = { id: number; method: string; args: never[] };
type RpcResponse = {
  id: number;
  result?: unknown;
  error?: { message: string; stack?: string; exitCode?: number };
};

/** Serves `local` to the process at the other end, and calls that one's methods. Calls reject once it is gone. */
export function connectRpc<Local extends Methods<Local>, Remote extends Methods<Remote>>(
  channel: IpcChannel,
  local: Local,
): Call<Remote> {
  const pending = new Map<number, (response: RpcResponse) => void>();
  let lastId = 0;

  function settle(response: RpcResponse): void {
    pending.get(response.id)?.(response);
    pending.delete(response.id);
  }
  const fail = (id: number): void => settle({ id, error: { message: 'The other process has ended.' } });

  async function answer({ id, method, args }: RpcRequest): Promise<RpcResponse> {
    try {
      return { id, result: await local[method as keyof Local](...args) };
    } catch (error) {
      const exitCode = error instanceof UserError ? error.exitCode : undefined;
      return { id, error: { message: messageOf(error), stack: (error as Error).stack, exitCode } };
    }
  }

  channel.on('message', (message: RpcRequest | RpcResponse) => {
    if ('method' in message) void answer(message).then((response) => channel.send?.(response, () => {}));
    else settle(message);
  });
  channel.on('disconnect', () => [...pending.keys()].forEach(fail));

  return (method, ...args) =>
    new Promise((resolve, reject) => {
      const id = ++lastId;
      pending.set(id, ({ result, error }) => {
        if (!error) return resolve(result as never);
        const { message, stack, exitCode } = error;
        reject(
          exitCode ? new UserError(message, exitCode) : Object.assign(new Error(message), stack && { stack }),
        );
      });
      channel.send?.({ id, method, args }, (error) => error && fail(id));
    });
}
