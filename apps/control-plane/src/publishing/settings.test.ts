import { readControlPlaneSettings } from '../settings';
import { locationsOf } from './settings';

const eu = { name: 'eu', url: 'redis+cluster://a:1,b:2' };
const us = { name: 'us', url: 'rediss://:p=w@c' };

test.each([
  [{}, []],
  [{ REDIS_URL: 'redis://a' }, [{ name: 'default', url: 'redis://a' }]],
  [{ REDIS_URL: eu.url, WEIR_LOCATION: 'eu' }, [eu]],
  [{ REDIS_URL: 'redis://a', WEIR_LOCATIONS: `eu=${eu.url} us=${us.url}` }, [eu, us]],
  [{ WEIR_LOCATIONS: `\n  eu=${eu.url}\r\n  us=${us.url}\n` }, [eu, us]],
  [{ WEIR_LOCATIONS: `eu=${eu.url}, us=${us.url}` }, [eu, us]],
])('reads %j', (environment, locations) => {
  expect(locationsOf(readControlPlaneSettings(environment))).toEqual(locations);
});

test.each([
  ['redis://:hunter2@a', 'must be a list such as'],
  ['eu=http://:hunter2@a', 'gives eu a bad URL: it must start with redis://'],
  ['eu=redis://:hunter2@a eu=redis://b', 'names eu twice'],
  ['eu=redis://a redis://:hunter2@b', 'must be a list such as'],
])('refuses WEIR_LOCATIONS=%s without repeating its password', (WEIR_LOCATIONS, complaint) => {
  const read = () => readControlPlaneSettings({ WEIR_LOCATIONS });
  expect(read).toThrow(complaint);
  expect(read).toThrow(/^WEIR_LOCATIONS (?!.*hunter2)/);
});
