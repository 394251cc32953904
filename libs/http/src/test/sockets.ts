import { once } from 'node:events';
import { connect } from 'node:net';
import { waitFor } from '@weir/testing';
import { HttpServer } from '../server/http-server';

const cleanups = [];
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

export async function startServer(onRequest, options = {}) {
  const errors = [];
  const sockets = new Set();
  const http = new HttpServer({ onRequest, onError: (error) => errors.push(error.message), ...options });
  http.server.on('connection', (socket) => sockets.add(socket));
  cleanups.push(() => http.server.close() && http.closeAllConnections());
  await once(http.server.listen(0, '127.0.0.1'), 'listening');
  const { port } = http.server.address();

  async function open(text = '') {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
    cleanups.push(() => socket.destroy());
    await once(socket, 'connect');
    const client = {
      socket,
      text: '',
      send: (more) => socket.write(more, 'latin1'),
      closed: new Promise<string>((resolve) => socket.on('close', () => resolve(client.text))),
      received: (part) => waitFor(`"${part}"`, () => client.text.includes(part) && client.text),
      /** Whether the server has read all that was sent. */
      isRead: () =>
        [...sockets].some(
          (own) => own.remotePort === socket.localPort && own.bytesRead === socket.bytesWritten,
        ),
    };
    socket.on('data', (data) => (client.text += data.toString('latin1')));
    client.send(text);
    return client;
  }
  return { http, port, errors, open };
}

export const says = (text) => ({ status: 200, headers: [], body: `<${text}>` });
export const answersIn = (text) => text.match(/(?<=<)[^>]*/g);
export const statusesIn = (text) =>
  [...text.matchAll(/HTTP\/1\.1 (\d{3}) /g)].map(([, status]) => Number(status));
export const get = (path = '/', lines = '') => `GET ${path} HTTP/1.1\r\nHost: a\r\n${lines}\r\n`;
export const last = get('/last', 'Connection: close\r\n');
