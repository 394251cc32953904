import { Logger } from '@nestjs/common';
import { useControlPlanes } from '../test/fixtures';

const running = useControlPlanes();

test("Nest's errors and warnings are logged at their own level", () => {
  const { logLines } = running.planes[0];
  const nest = new Logger('RpcExceptionsHandler');
  nest.error(new Error('a handler threw'));
  nest.warn('a warning');
  expect(logLines.slice(-2).map((line) => JSON.parse(line))).toMatchObject([
    { level: 50, msg: 'a handler threw', err: { stack: expect.stringContaining('nest-logger.test') } },
    { level: 40, msg: 'a warning', details: ['RpcExceptionsHandler'] },
  ]);
});
