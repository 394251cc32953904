import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import { z } from 'zod';
import { readSettings, type Environment } from './settings';

export type { Logger };

const levels = ['debug', 'info', 'warn', 'error', 'silent'] as const;
const loggerSettings = z.object({
  WEIR_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(levels, `must be one of ${levels.join(', ')}`))
    .default('info'),
});

/** Drops a line that can't be written, as to a closed terminal or a full disk. Logging must never end the process. */
function lossyStderr(): DestinationStream {
  // A stream that has failed keeps every later line in memory, so it is replaced.
  const open = (): DestinationStream =>
    destination({ fd: 2, sync: true }).on('error', () => (stream = open()));
  let stream = open();
  return { write: (line) => stream.write(line) };
}

/** JSON lines on stderr: stdout is for results. */
export function createLogger(name: string, environment: Environment = process.env): Logger {
  return pino(
    {
      name,
      level: readSettings(loggerSettings, environment).WEIR_LOG_LEVEL,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    lossyStderr(),
  );
}
