import { Redis } from 'ioredis';

type Callback = (error: Error | null, info?: object) => void;

/**
 * ioredis calls a connection ready once `INFO` has answered, so a server with that command renamed away never is.
 * Turning the check off would hide a missing password and a Sentinel's stale primary, and a cluster's subscriber
 * ignores the option. So the check stays, and passes where the server has no such command.
 */
export function tolerateMissingInfo(): void {
  const prototype = Redis.prototype as unknown as { _readyCheck: (this: Redis, callback: Callback) => void };
  const readyCheck = prototype._readyCheck;
  prototype._readyCheck = function (callback) {
    readyCheck.call(this, (error, info) => {
      if (error && /unknown command|not (allowed|supported)|unsupported/i.test(error.message))
        callback(null, {});
      else callback(error, info);
    });
  };
}
