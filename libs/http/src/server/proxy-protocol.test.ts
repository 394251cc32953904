import { setImmediate as nextTurn } from 'node:timers/promises';
import { answersIn, get, last, says, startServer, statusesIn } from '../test/sockets';

const start = (options = {}) =>
  startServer((stream) => stream.answer(says(stream.request.peer)), {
    sendsProxyHeader: () => true,
    ...options,
  });

function version2(commandAndFamily, hex) {
  const length = (hex.length / 2).toString(16).padStart(4, '0');
  return `\r\n\r\n\0\r\nQUIT\n${Buffer.from(commandAndFamily + length + hex, 'hex').toString('latin1')}`;
}

const ipv4 = 'cb007109' + '0a000001' + '12340050';
const ipv6 = `20010db8${'0'.repeat(22)}17${'0'.repeat(31)}112340050`;

test.each([
  ['v1 for IPv4', 'PROXY TCP4 203.0.113.9 10.0.0.1 4660 80\r\n', '203.0.113.9'],
  ['v1 for IPv6', 'PROXY TCP6 2001:DB8:0:0::17 ::1 4660 80\r\n', '2001:db8::17'],
  ['v1 without a client', 'PROXY UNKNOWN\r\n', '127.0.0.1'],
  ['v2 for IPv4', version2('2111', ipv4), '203.0.113.9'],
  ['v2 for IPv6', version2('2121', ipv6), '2001:db8::17'],
  ['v2 with an extension', version2('2111', `${ipv4}0400020000`), '203.0.113.9'],
  ['v2 for a health check', version2('2011', ipv4), '127.0.0.1'],
])('%s names the peer of every request, wherever it is split', async (_what, header, peer) => {
  const { open } = await start();
  const text = header + get() + last;
  for (let cut = 1; cut < header.length + 2; cut++) {
    const client = await open(text.slice(0, cut));
    while (!client.isRead()) await nextTurn();
    client.send(text.slice(cut));
    expect(answersIn(await client.closed)).toEqual([peer, peer]);
  }
});

test.each([
  ['no header', ''],
  ['two headers', 'PROXY UNKNOWN\r\nPROXY TCP4 203.0.113.9 10.0.0.1 1 2\r\n'],
  ['an address of the other family', 'PROXY TCP4 ::1 ::1 1 2\r\n'],
  ['a port out of range', 'PROXY TCP4 203.0.113.9 10.0.0.1 65536 2\r\n'],
  ['an endless line', `PROXY UNKNOWN ${'a'.repeat(100)}\r\n`],
  ['an unknown version', version2('3111', ipv4)],
  ['addresses cut short', version2('2121', ipv4)],
])('a balancer that sends %s gets a 400', async (_what, header) => {
  const { open } = await start();
  expect(statusesIn(await (await open(header + last)).closed)).toEqual([400]);
});

test('any other peer is served as itself, and cannot name a client', async () => {
  const { open } = await start({ sendsProxyHeader: () => false });
  expect(answersIn(await (await open(last)).closed)).toEqual(['127.0.0.1']);
  const forged = await open(`PROXY TCP4 203.0.113.9 10.0.0.1 1 2\r\n${last}`);
  expect(statusesIn(await forged.closed)).toEqual([400]);
});

test('a header that stalls is let go', async () => {
  const { open } = await start({ clientTimeoutMs: 100 });
  expect(await (await open('PROXY TC')).closed).toBe('');
});
