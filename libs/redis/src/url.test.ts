import { readSettings } from '@weir/runtime';
import { z } from 'zod';
import { describeRedisUrl, parseRedisUrl, redisUrlSetting } from './url';

test.each([
  ['redis://cache', { topology: 'single', endpoints: [{ host: 'cache', port: 6379 }], database: 0 }],
  ['REDIS://[::1]:7000/3', { endpoints: [{ host: '::1', port: 7000 }], database: 3 }],
  ['rediss://ann:p%40ss@cache/', { username: 'ann', password: 'p@ss', tls: {} }],
  ['redis://:a/b@c?d#e:f@cache', { username: undefined, password: 'a/b@c?d#e:f' }],
  ['redis://secret@cache', { username: undefined, password: 'secret' }],
  ['rediss+cluster://a:1, b:2', { topology: 'cluster', endpoints: [{ port: 1 }, { port: 2 }], tls: {} }],
  ['rediss+sharded://:pw@a:10000', { topology: 'sharded', endpoints: [{ port: 10000 }], tls: {} }],
  [
    'redis+sentinel://:pw@a,b:2/main/4',
    { endpoints: [{ port: 26379 }, { port: 2 }], database: 4, sentinel: { name: 'main', password: 'pw' } },
  ],
  ['redis+sentinel://:pw@a/main?sentinelPassword=x+y', { password: 'pw', sentinel: { password: 'x+y' } }],
  ['redis+sentinel://:pw@a/main?sentinelPassword=', { sentinel: { password: undefined } }],
])('reads %s', (url, address) => {
  expect(parseRedisUrl(url)).toMatchObject(address);
});

test.each([
  ['http://:hunter2@cache', 'must start with redis://'],
  ['redis://ann:hunter2', 'HOST:PORT'],
  ['redis://:hunter2@', 'HOST:PORT'],
  ['redis://:hunter2@cache:70000', 'ports from 1 to 65535'],
  ['redis://:hunter2@a,b', 'to name several servers'],
  ['redis://cache/hunter2', 'database as a number'],
  ['redis://cache?hunter2', 'no options but'],
  ['redis://:hunter2%@cache', '%25'],
  ['redis://:hunter2@cache?ca=x', 'must start with rediss'],
  ['rediss://cache?ca=hunter2', 'ENOENT'],
  ['redis+cluster://:hunter2@a/1', 'no database'],
  ['redis+sentinel://:hunter2@a', "primary's name"],
])('refuses %s without repeating it', (url, message) => {
  const read = () => readSettings(z.object({ REDIS_URL: redisUrlSetting }), { REDIS_URL: url });
  expect(read).toThrow(/^REDIS_URL must (?!.*hunter2)/);
  expect(read).toThrow(message);
});

test('describes a URL without its credentials', () => {
  expect(describeRedisUrl('redis+cluster://ann:hunter2@a,[::1]:2')).toBe('a:6379,[::1]:2');
});
