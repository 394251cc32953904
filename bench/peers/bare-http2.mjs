// The least that a gRPC server on node:http2 can do: read each call to its end, and answer a constant OK.
import { createServer } from 'node:http2';

const headers = { ':status': 200, 'content-type': 'application/grpc' };
const options = { waitForTrailers: true, sendDate: false };
const ok = Buffer.from([0, 0, 0, 0, 2, 0x08, 1]);
const trailers = { 'grpc-status': '0' };

function sendTrailers() {
  this.sendTrailers(trailers);
}

function answer() {
  this.respond(headers, options);
  this.on('wantTrailers', sendTrailers).end(ok);
}

createServer()
  .on('stream', (stream) => stream.on('end', answer).resume())
  .listen(Number(process.argv[2]), '127.0.0.1', () => console.log('listening'));
