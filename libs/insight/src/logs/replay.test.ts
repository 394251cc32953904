import { replaySchema } from '@weir/contracts';
import { fingerprint } from '@weir/policy';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { quota, range } from '../test/traffic';
import { replayLog } from './replay';

const perAddress = (limit, more = {}) => [{ name: 'per-address', by: 'ip', limit, ...more }];

const line = (ip, time, path = '/items', user = '-') =>
  `${ip} - ${user} [15/Jan/2030:${time} +0000] "GET ${path} HTTP/1.1" 200 12 "-" "curl/8"`;

/** In chunks of 7 bytes, so that lines, characters and marks are cut everywhere. */
function replay(log, rules, options = {}) {
  const bytes = Buffer.from(Array.isArray(log) ? log.join('\n') : log);
  const chunks = range(Math.ceil(bytes.length / 7)).map((index) => bytes.subarray(7 * index, 7 * index + 7));
  return replayLog(Readable.from(chunks), { policies: [quota(rules).policy], ...options });
}

const busyMinute = [
  ...range(4).map((second) => line('203.0.113.1', `12:00:0${second}`)),
  line('203.0.113.2', '12:00:05'),
  line('203.0.113.1', '12:01:00'),
];

test("the limiter runs on the log's clock", async () => {
  const result = await replay(busyMinute, perAddress('2/min'));
  expect(replaySchema.parse(result)).toMatchObject({
    requests: 6,
    allowed: 4,
    refused: 2,
    skippedLines: 0,
    rules: [{ name: 'per-address', refused: 2 }],
    callers: [
      { caller: 'ip:203.0.113.1', requests: 5, refused: 2 },
      { caller: 'ip:203.0.113.2', requests: 1, refused: 0 },
    ],
    notes: [],
  });
  expect(result.series.filter(({ refused }) => refused > 0).map(({ at }) => at)).toEqual([
    '2030-01-15T12:00:02.000Z',
    '2030-01-15T12:00:03.000Z',
  ]);
});

test.each([
  ['reversed', busyMinute.toReversed().join('\n')],
  ['with a mark and CRLF', `\ufeff${busyMinute.join('\r\n')}\r\n\r\n`],
  ['under a comment', ['# web1', ...busyMinute].join('\n')],
  ['with CR', busyMinute.join('\r')],
  ['in UTF-16', Buffer.from(`\ufeff${busyMinute.join('\r\n')}`, 'utf16le')],
  ['gzipped', gzipSync(busyMinute.join('\n'))],
  [
    'as two gzips',
    Buffer.concat(
      [busyMinute.slice(0, 3), busyMinute.slice(3)].map((part) => gzipSync(`${part.join('\n')}\n`)),
    ),
  ],
])('a log %s gives the same result', async (_, log) => {
  expect(await replay(log, perAddress('2/min'))).toEqual(await replay(busyMinute, perAddress('2/min')));
});

test('lines that hold no whole request are counted, and named', async () => {
  const [whole] = busyMinute;
  const broken = [
    whole.slice(0, 60),
    '{"ts":1',
    whole.replace('GET /items HTTP/1.1', '\\x16\\x03'),
    whole.replace('Jan', 'Foo'),
    'x'.repeat(70_000),
    whole.replace('15/Jan', '31/Feb'),
    whole.slice(0, 25) + whole,
    whole.slice(0, 55) + whole,
  ];
  const log = Buffer.from([whole, '', ...broken, whole].join('\n'));
  expect(
    await replayLog(Readable.from([log]), { policies: [quota(perAddress('1/min')).policy] }),
  ).toMatchObject({
    requests: 2,
    refused: 1,
    skippedLines: 8,
    firstSkippedLines: [3, 4, 5, 6, 7],
  });
});

test('what is no log, a damaged one or one too large is refused with its cause', async () => {
  const rules = perAddress('1/min');
  const packed = gzipSync(busyMinute.join('\n'));
  await expect(replay('a,b\n1,2', rules)).rejects.toThrow("None of the log's 2 lines is a request");
  await expect(replay(Buffer.from(packed).fill(255, 12, 30), rules)).rejects.toThrow('damaged');
  await expect(replay(packed.subarray(0, -20), rules)).rejects.toThrow('cut short');
  await expect(replay(packed, rules, { maxBytes: 100 })).rejects.toThrow('unpacks to over');
  expect(await replay('', rules)).toMatchObject({ requests: 0, notes: ['The log is empty.'] });
});

describe('an upload', () => {
  /** Endless, so that only a refusal ends the test. */
  async function upload(start, repeated) {
    const chunk = Buffer.from(repeated.repeat(Math.ceil(65_536 / repeated.length)));
    let bytes = 0;
    function* chunks() {
      yield Buffer.from(start);
      for (; ; bytes += chunk.length) yield chunk;
    }
    const options = { policies: [quota(perAddress('1/min')).policy], maxBytes: 2 ** 28 };
    const { message } = await replayLog(Readable.from(chunks(), { highWaterMark: 1 }), options).catch(
      (error) => error,
    );
    return { message, megabytes: Math.ceil(bytes / 2 ** 20) };
  }
  const good = `${busyMinute.join('\n')}\n`;

  test.each([
    ['junk lines', '', '{x}\n', 1],
    ['blank lines', '', '\n', 1],
    ['comments', '', '#\n', 1],
    ['open objects', '', '{\n "a":1,\n', 1],
    ['junk after good lines', good.repeat(500), 'x\n', 1],
    ['junk with a good line now and then', '', `${good}${'x\n'.repeat(999)}`, 1],
    ['long junk lines', '', `${'x'.repeat(60_000)}\n`, 5],
  ])('of %s is refused early', async (_, start, repeated, megabytes) => {
    const refusal = await upload(start, repeated);
    expect(refusal.message).toContain('too much of the log holds no request');
    expect(refusal.megabytes).toBeLessThanOrEqual(megabytes);
  });

  test.each(['x', '\r'])('of one endless line of %j is refused early', async (character) => {
    expect(await upload(good, character)).toEqual({
      message: expect.stringContaining('64 kB'),
      megabytes: 5,
    });
  });

  test('that is packed in another way is refused by name', async () => {
    const rules = perAddress('1/min');
    await expect(replay(gzipSync(gzipSync(good)), rules)).rejects.toThrow('gzipped twice');
    await expect(replay(`PK\x03\x04${good}`, rules)).rejects.toThrow('a zip file');
  });

  test("may have other programs' lines among its requests, and a local log any number", async () => {
    const policies = [quota(perAddress('1/min')).policy];
    const run = (log, maxBytes) => replayLog(Readable.from([Buffer.from(log)]), { policies, maxBytes });
    const mixed = `${busyMinute[0]}\n${'db-1  | checkpoint\n'.repeat(15)}`.repeat(2000);
    expect(await run(mixed, 2 ** 28)).toMatchObject({ requests: 2000, skippedLines: 30_000 });
    expect(await run('x\n'.repeat(30_000) + good)).toMatchObject({ requests: 6, skippedLines: 30_000 });
  });
});

test('a log of two servers, or of routes in place of paths, is said to be so', async () => {
  const route = { ip: '203.0.113.1', requestTime: '15/Jan/2030:12:00:00 +0000', resourcePath: '/pets/{id}' };
  expect((await replay([busyMinute[0], JSON.stringify(route)], perAddress('1/min'))).notes).toEqual([
    expect.stringContaining('1 request as common or combined, 1 request as JSON'),
    expect.stringContaining('For 1 request the log has a route'),
  ]);
});

test('keys are found in headers, and shown only as fingerprints', async () => {
  const caddy = (key) =>
    JSON.stringify({
      ts: 1894708800,
      request: { remote_ip: '203.0.113.1', uri: '/', headers: { 'X-Api-Key': [key] } },
    });
  const nginx = JSON.stringify({
    time_iso8601: '2030-01-15T12:00:00Z',
    request_uri: '/',
    http_x_api_key: 'secret-1',
  });
  const result = await replay(
    [caddy('secret-1'), caddy('secret-2'), `${nginx},`],
    [{ name: 'keys', by: 'apiKey', limit: '1/min' }],
  );
  expect(result.callers[0]).toEqual({ caller: `apiKey:${fingerprint('secret-1')}`, requests: 2, refused: 1 });
  expect([result.notes, JSON.stringify(result).includes('secret')]).toEqual([[], false]);
});

test("a rule whose caller the log doesn't hold is said to be so", async () => {
  const { notes } = await replay(busyMinute, [
    { name: 'keys', by: 'apiKey', limit: '9/min' },
    { name: 'beta', match: { headers: { 'x-beta': '1' } }, by: 'ip', limit: '9/min' },
  ]);
  expect(notes).toEqual([
    expect.stringContaining("Rule keys counts by apiKey, which the log doesn't hold for any"),
    expect.stringContaining('Rule beta matched nothing: it needs x-beta'),
  ]);
});

test.each([['ip'], [['ip', 'header:x-org']]])(
  'a log without addresses is said to be so, by %j',
  async (by) => {
    const log = range(2).map(() => JSON.stringify({ time: 1894708800, path: '/', x_org: 'acme' }));
    expect((await replay(log, perAddress('1/min', { by }))).notes).toEqual([
      "Rule per-address counted 2 requests as one caller's, since the log holds no address for them.",
    ]);
  },
);

test('X-Forwarded-For is believed from trusted proxies only', async () => {
  const log = range(2).map((index) => `${line('10.0.0.1', '12:00:00')} "203.0.113.${index}"`);
  expect(await replay(log, perAddress('1/min'))).toMatchObject({
    refused: 1,
    notes: [expect.stringContaining('WEIR_TRUSTED_PROXIES')],
  });
  expect(await replay(log, perAddress('1/min'), { trustedProxies: ['10.0.0.0/8'] })).toMatchObject({
    refused: 0,
    notes: [],
  });
});

test('clients that are logged by name stay apart', async () => {
  const log = ['one.example', 'two.example', 'one.example'].map((name) => line(name, '12:00:00'));
  expect((await replay(log, perAddress('1/min'))).callers).toEqual([
    { caller: 'ip:one.example', requests: 2, refused: 1 },
    { caller: 'ip:two.example', requests: 1, refused: 0 },
  ]);
});

test('a line without a host goes by its path, unless only a host would tell', async () => {
  const service = (name, more) =>
    quota(perAddress('1/min'), { service: name, hosts: [`${name}.example`], ...more }).policy;
  const policies = [service('a', { pathPrefix: '/items' }), service('b', { pathPrefix: '/other' })];
  const log = [...busyMinute.slice(0, 2), `c.example ${busyMinute[0]}`];
  expect(await replay(log, [], { policies })).toMatchObject({
    requests: 3,
    refused: 1,
    notes: [expect.stringContaining('1 request had a host')],
  });
  await expect(replay(log, [], { policies: [service('a'), service('b')] })).rejects.toThrow('--service');
});

test("a refusal goes to the caller whose count made it, unless that count is everybody's", async () => {
  const log = ['alice', 'alice', 'bob', 'carol'].map((user) => line('203.0.113.1', '12:00:00', '/', user));
  const rules = [
    ...perAddress('9/min'),
    { name: 'users', by: 'user', limit: '1/min' },
    { name: 'total', by: 'all', limit: '2/min' },
  ];
  const { callers } = await replay(log, rules);
  expect(Object.fromEntries(callers.map(({ caller, refused }) => [caller, refused]))).toEqual({
    'ip:203.0.113.1': 1,
    'user:alice': 1,
    'user:bob': 0,
    'user:carol': 1,
  });
});

test('two documents are compared request by request', async () => {
  const log = [...busyMinute, line('203.0.113.2', '12:00:06')];
  expect(
    await replay(log, perAddress('1/min'), { against: [quota(perAddress('3/min')).policy] }),
  ).toMatchObject({
    refused: 4,
    against: { refused: 1 },
    newlyAffected: { count: 1, callers: [{ caller: 'ip:203.0.113.2', refused: 1 }] },
  });
});

test('a log with more callers than fit says so', async () => {
  const log = range(9).map((index) => line(`203.0.113.${index}`, '12:00:00'));
  expect(await replay(log, perAddress('1/min'), { maxCounters: 4 })).toMatchObject({
    allowed: 9,
    notes: [expect.stringContaining('too many callers'), expect.stringContaining('Over 4 counts')],
  });
});

test('a path parameter that may be a secret is listed by its fingerprint, which an override can name', async () => {
  const [one, other] = ['xK9mPq2LvR8tZw4N', 'Zw4NxK9mPq2LvR8t'];
  const overrides = [{ callers: [fingerprint(other)], limit: '2/min' }];
  const rules = [
    { name: 'resets', match: { path: '/reset/{id}' }, by: 'param:id', limit: '1/min', overrides },
  ];
  const log = [one, other, fingerprint(one)].flatMap((id) =>
    range(4).map(() => line('203.0.113.1', '12:00:00', `/reset/${id}`)),
  );
  expect((await replay(log, rules)).callers).toEqual([
    { caller: `param:id=${fingerprint(one)}`, requests: 4, refused: 3 },
    // A client that sends the fingerprint itself is another caller.
    { caller: expect.stringMatching(/^param:id=#/), requests: 4, refused: 3 },
    { caller: `param:id=${fingerprint(other)}`, requests: 4, refused: 2 },
  ]);
});

test('a path that servers route to different services meets the rules of both, as at the proxy', async () => {
  const proxying = (service, pathPrefix, limit) =>
    quota(perAddress(limit), { service, pathPrefix, upstream: 'http://api.test' }).policy;
  const policies = [proxying('site', '/', '1/min'), proxying('files', '/files', '9/min')];
  const log = range(3).map(() => line('203.0.113.1', '12:00:00', '/files/..%2Flogin'));
  expect((await replay(log, [], { policies })).refused).toBe(2);
});

test('plans and accounts come from caller records, under whichever spelling of a key they have', async () => {
  const records = [
    { caller: 'user:alice', account: 'acme' },
    { caller: `apiKey:${fingerprint('token k1')}`, plan: 'pro' },
  ];
  const readRecords = async (callers) => [
    ...records.filter(({ caller }) => callers.includes(caller)),
    { caller: 'account:acme', plan: 'pro' },
  ];
  const rules = [
    { name: 'plans', by: 'account', limit: '1/min', overrides: [{ plans: ['pro'], limit: '3/min' }] },
  ];
  const policies = [quota(rules, { identity: { apiKey: { header: 'authorization' } } }).policy];
  const log = [{ user: 'alice' }, { user: 'bob' }, { headers: { authorization: 'Token k1' } }].flatMap(
    (who) =>
      range(3).map(() =>
        JSON.stringify({ time: '2030-01-15T12:00:00Z', path: '/', ip: '203.0.113.1', ...who }),
      ),
  );
  expect(await replay(log, rules, { policies, against: policies, readRecords })).toMatchObject({
    refused: 2,
    against: { refused: 2 },
    notes: [expect.stringContaining("today's caller records")],
  });
  expect(await replay(log, rules, { policies })).toMatchObject({
    refused: 6,
    notes: [expect.stringContaining('depends on plans or accounts')],
  });
});
