import type { LoggerService } from '@nestjs/common';
import { messageOf, type Logger } from '@weir/runtime';

/** Sends Nest's lines to Weir's log. Those at Nest's level `log` only list modules and routes, so they are debug. */
export function nestLogger(log: Logger): LoggerService {
  const writer =
    (level: 'debug' | 'warn' | 'error' | 'fatal') =>
    (message: unknown, ...details: unknown[]): void =>
      log[level](
        { err: message instanceof Error ? message : undefined, details: details.filter(Boolean) },
        messageOf(message),
      );
  return { log: writer('debug'), warn: writer('warn'), error: writer('error'), fatal: writer('fatal') };
}
