import { text as readText } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { waitFor } from '@weir/testing';
import { sendAnswer } from '@weir/http';
import { get, log, rawClient, serve } from '../proxy/test/harness';
import { createFront } from '.';

/** Each answer tells which side served which request. */
function start(onLean = () => {}) {
  const answer = (text) => ({ status: 200, headers: [], body: `<${text}>` });
  const front = createFront({
    log,
    lean: ({ target }, body, reply) => {
      onLean();
      reply.answer(answer(`lean ${target}${body}`));
    },
    general: async (request, response) =>
      sendAnswer(response, answer(`general ${request.url}${await readText(request)}`)),
  });
  return serve(front.server);
}

const answersIn = (text) => text.match(/(?<=<)[^>]+/g);
const post = 'POST /b HTTP/1.1\r\nContent-Length: 2\r\n\r\n+1';
const chunked = 'POST /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n+2\r\n0\r\n\r\n';
const last = get('/d', 'Connection: close\r\n');

test('a connection stays on the lane until its first request that is not plain', async () => {
  const { port } = await start();
  const client = await rawClient(port, get('/a') + post + chunked + last);
  expect(answersIn(await client.closed)).toEqual(['lean /a', 'lean /b+1', 'general /c+2', 'general /d']);
});

test('requests split at any byte get the same answers', async () => {
  const { port, sockets } = await start();
  const text = get('/a') + post + chunked + last;
  for (let cut = 1; cut < text.length; cut++) {
    const client = await rawClient(port, text.slice(0, cut));
    const isRead = ({ remotePort, bytesRead }) => remotePort === client.socket.localPort && bytesRead === cut;
    while (![...sockets].some(isRead)) await nextTurn();
    client.send(text.slice(cut));
    expect(answersIn(await client.closed).map((answer) => answer.split(' ')[1])).toEqual([
      '/a',
      '/b+1',
      '/c+2',
      '/d',
    ]);
  }
});

test('nothing is served after a request that closes the connection', async () => {
  const { port } = await start();
  expect(answersIn(await (await rawClient(port, last + get())).closed)).toEqual(['lean /d']);
});

test('an answer to HEAD has the length of its body, but no body', async () => {
  const { port } = await start();
  const text = await (await rawClient(port, last.replace('GET', 'HEAD'))).closed;
  expect(text).toMatch(/Content-Length: 9\r\n.*\r\n\r\n$/s);
});

test('a handler that throws costs one connection', async () => {
  const { port, sockets } = await start(
    jest.fn().mockImplementationOnce(() => {
      throw new Error('planted');
    }),
  );
  expect(await (await rawClient(port, get())).closed).toBe('');
  expect(answersIn(await (await rawClient(port, last)).closed)).toEqual(['lean /d']);
  await waitFor('both to close', () => sockets.size === 0);
});
