import { once } from 'node:events';
import { waitFor } from '@weir/testing';
import { get, httpUpstream, limitedTo, rawClient, recordingUpstream, startProxy } from './test/harness';

const metered = limitedTo('1000/day', { unit: 'tokens', costHeader: 'x-tokens' });

describe('the end of a request', () => {
  /** An upstream that streams one event, and ends only when the test says so. */
  async function startStreaming() {
    const streams = [];
    const upstream = await httpUpstream((_request, response) => {
      response.write('data: [DONE]\n\n');
      streams.push(response);
    });
    const proxy = await startProxy({ upstream: upstream.url, rules: metered });
    return {
      upstream,
      proxy,
      streams,
      /** Sends a request, and returns once the proxy has seen the client hang up at the last event. */
      async hangUp() {
        const accepted = once(proxy.server, 'connection');
        const client = await rawClient(proxy.port, get());
        const [socket] = await accepted;
        const closed = new Promise((resolve) => socket.on('close', resolve));
        await waitFor('an answer', () => /\[DONE]|Quota Exceeded/.test(client.text));
        client.socket.destroy();
        await closed;
        return client.statuses()[0];
      },
      async report(cost) {
        streams.at(-1).addTrailers({ 'X-Tokens': cost });
        streams.at(-1).end();
        await proxy.settled();
      },
      notices: () => proxy.engine.notices().map(({ kind, count }) => [kind, count]),
      left: async () =>
        (await proxy.engine.lookUp(proxy.engine.service('shop'), 'ip:127.0.0.1'))[0].remaining,
    };
  }

  test('a trailer is charged though the client has left at the last event', async () => {
    const { hangUp, report, notices } = await startStreaming();
    for (let n = 0; n < 2; n++) {
      expect(await hangUp()).toBe(200);
      await report('600');
    }
    expect([await hangUp(), notices()]).toEqual([429, []]);
  });

  test('a trailer is charged behind a body that the client never read', async () => {
    const { proxy, streams, left } = await startStreaming();
    const client = await rawClient(proxy.port, get());
    client.socket.pause();
    await waitFor('the request', () => streams.length === 1);
    streams[0].addTrailers({ 'X-Tokens': '600' });
    streams[0].end(Buffer.alloc(16 * 2 ** 20));
    await waitFor('the stream to begin', () => client.socket.readableLength > 0);
    client.socket.destroy();
    await proxy.settled();
    expect(await left()).toBe(400);
  });

  test('where the cost never comes, the mean is charged and the upstream is hung up on', async () => {
    const { proxy, upstream, hangUp, report, notices, left } = await startStreaming();
    await hangUp();
    await report('300');
    await hangUp();
    await proxy.settled();
    expect([await left(), notices()]).toEqual([400, [['estimated-cost', 1]]]);
    await waitFor('the upstream to be hung up on', () => upstream.sockets.size === 0);
  });

  test('a node that stops waits for a cost that is still to come', async () => {
    const { proxy, streams, hangUp, left } = await startStreaming();
    await hangUp();
    const drained = proxy.drain(new AbortController().signal);
    streams[0].addTrailers({ 'X-Tokens': '600' });
    streams[0].end();
    await drained;
    expect(await left()).toBe(400);
  });

  test('a node that cuts a stream as it stops charges the mean', async () => {
    const { proxy, hangUp, report, left } = await startStreaming();
    await hangUp();
    await report('300');
    await (await rawClient(proxy.port, get())).received('[DONE]');
    await proxy.drain(AbortSignal.abort());
    expect(await left()).toBe(400);
  });

  test('a complete answer without its cost is a notice', async () => {
    const proxy = await startProxy({ upstream: (await recordingUpstream()).url, rules: metered });
    await proxy.call();
    await proxy.settled();
    expect(proxy.engine.notices()).toMatchObject([{ kind: 'missing-cost', count: 1 }]);
  });

  test('what reached no upstream is given back', async () => {
    const upstream = await recordingUpstream();
    upstream.stop();
    const proxy = await startProxy({ upstream: upstream.url, rules: limitedTo('2/day') });
    for (const method of ['GET', 'POST', 'GET']) {
      expect(await proxy.call('/', { method })).toMatchObject({
        status: 502,
        headers: { 'x-ratelimit-remaining': '2' },
      });
    }
  });

  test('what an upstream has read is paid for, though it gave no answer', async () => {
    const upstream = await httpUpstream((request) => request.socket.destroy());
    const proxy = await startProxy({ upstream: upstream.url, rules: limitedTo('2/day') });
    const statuses = [];
    for (let n = 0; n < 3; n++) statuses.push((await proxy.call()).status);
    expect(statuses).toEqual([502, 502, 429]);
  });
});
