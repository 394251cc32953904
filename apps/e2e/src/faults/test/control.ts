// The machine pauses too, and so does the process that sends the load. A server that does nothing, under the same
// load and on the same clock, measures those pauses, so that what Weir adds can be told from them.
import { freePort, TestProcess } from '@weir/testing';
import type { Lab } from '../../harness';

const BARE_SERVER = `require('node:http')
  .createServer((request, response) => request.resume().on('end', () => response.end('ok')))
  .listen(process.argv[1], '127.0.0.1', () => console.log('listening'))`;

/** In a process of its own, as a node is. Gives its URL. */
export async function startBareServer(lab: Lab): Promise<string> {
  const port = await freePort();
  const server = lab.adopt(new TestProcess(process.execPath, ['-e', BARE_SERVER, String(port)]));
  await server.until('the bare server listens', () => server.stdout.includes('listening'));
  return `http://127.0.0.1:${port}`;
}
