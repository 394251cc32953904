import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { readDataPlaneSettings } from '../settings';
import { get, limitedTo, rawClient, recordingUpstream, selfSignedPem, startProxy } from './test/harness';

const trustedProxies = ['127.0.0.1'];

async function start(options) {
  const upstream = await recordingUpstream();
  const proxy = await startProxy({ upstream: upstream.url, rules: limitedTo('1/hour') }, options);
  return { proxy, sent: (name) => upstream.seen.map(({ headers }) => headers[name]) };
}

describe('WEIR_CLIENT_IP_HEADER', () => {
  const clientIpHeader = 'cf-connecting-ip';
  async function statusesFor(proxy, addresses) {
    const statuses = [];
    for (const [index, address] of addresses.entries()) {
      const headers = { 'CF-Connecting-IP': address, 'X-Forwarded-For': `198.51.100.${index}` };
      statuses.push((await proxy.call('/', { headers })).status);
    }
    return statuses;
  }

  test('from a trusted proxy it names the client, whatever X-Forwarded-For says', async () => {
    const { proxy, sent } = await start({ clientIpHeader, trustedProxies });
    expect(await statusesFor(proxy, ['203.0.113.1', '2001:db8::1', '203.0.113.1'])).toEqual([200, 200, 429]);
    expect(sent(clientIpHeader)).toEqual(['203.0.113.1', '2001:db8::1']);
  });

  test('from any other peer it is ignored, removed and noticed', async () => {
    const { proxy, sent } = await start({ clientIpHeader });
    expect(await statusesFor(proxy, ['203.0.113.1', '203.0.113.2'])).toEqual([200, 429]);
    expect(sent(clientIpHeader)).toEqual([undefined]);
    expect(proxy.engine.notices()).toMatchObject([{ kind: 'untrusted-forwarded-for' }]);
  });

  test('without it a request counts for the proxy, which may pass on a forged X-Forwarded-For', async () => {
    const { proxy } = await start({ clientIpHeader, trustedProxies });
    expect(await statusesFor(proxy, ['', ''])).toEqual([200, 429]);
    expect((await proxy.call('/', { headers: { 'X-Forwarded-For': '192.0.2.1' } })).status).toBe(429);
    expect(proxy.engine.notices()).toMatchObject([{ kind: 'missing-client-ip-header' }]);
  });

  test('the setting is one name, in any case', () => {
    const read = (name) => readDataPlaneSettings({ WEIR_CLIENT_IP_HEADER: name }).WEIR_CLIENT_IP_HEADER;
    expect(read('CF-Connecting-IP')).toBe(clientIpHeader);
    expect(() => read('X-Real-IP,X-Client-IP')).toThrow('one header');
    expect(() => read('Forwarded')).toThrow('bare address');
  });
});

describe('WEIR_PROXY_PROTOCOL', () => {
  const pem = selfSignedPem();
  const request = get('/', 'Connection: close\r\nX-Forwarded-For: 192.0.2.9\r\n');
  const version1 = (last) => `PROXY TCP4 203.0.113.${last} 10.0.0.1 4000 443\r\n`;
  const version2 = (last) =>
    `\r\n\r\n\0\r\nQUIT\n${String.fromCharCode(0x21, 0x11, 0, 12, 203, 0, 113, last, 10, 0, 0, 1, 9, 9, 1, 187)}`;

  test.each([
    ['in plain', undefined],
    ['under TLS', { key: pem, cert: pem }],
  ])('versions 1 and 2 name the client %s', async (_how, tls) => {
    const { proxy, sent } = await start({ proxyProtocol: true, trustedProxies, tls });
    const statuses = [];
    for (const header of [version1(1), version2(2), version2(1), version1(2)]) {
      const client = await rawClient(proxy.port, header + (tls ? '' : request));
      const secure = tls && connect({ socket: client.socket, ca: pem, servername: 'localhost' });
      if (secure) await once(secure, 'secureConnect').then(() => secure.write(request));
      statuses.push((await (secure ? text(secure) : client.closed)).slice(9, 12));
    }
    expect(statuses).toEqual(['200', '200', '429', '429']);
    expect(sent('x-forwarded-for')).toEqual(['203.0.113.1', '203.0.113.2']);
  });

  test('a peer that is not trusted is served as itself, and its header is refused', async () => {
    const { proxy, sent } = await start({ proxyProtocol: true, trustedProxies: ['10.0.0.0/8'] });
    expect(await (await rawClient(proxy.port, version1(1) + request)).closed).toMatch(/^HTTP\/1.1 400/);
    await proxy.call();
    expect(sent('x-forwarded-for')).toEqual(['127.0.0.1']);
  });

  test('the setting needs a trusted proxy', () => {
    expect(() => readDataPlaneSettings({ WEIR_PROXY_PROTOCOL: 'on' })).toThrow('WEIR_TRUSTED_PROXIES');
  });
});
