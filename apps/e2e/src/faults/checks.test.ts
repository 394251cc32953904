import { excess, malformed, misdelivered } from './test/checks';
import type { SentRequest } from './test/traffic';

const headers = {
  ratelimit: '"a";r=0;t=1',
  'ratelimit-policy': '"a";q=10;w=1',
  'x-ratelimit-limit': '10',
  'x-ratelimit-remaining': '0',
  'x-ratelimit-reset': '1',
};
const exchange = (fields) =>
  ({ id: 'a', method: 'POST', sentAt: 0, endedAt: 0, status: 200, headers, ...fields }) as SentRequest;

test('`excess` finds one request too many, though the whole run keeps to the rate', () => {
  const at = (...times) => times.map((time) => exchange({ sentAt: time, endedAt: time }));
  const bucket = { perSecond: 10, burst: 2 };
  expect(excess(at(0, 5000, 5000, 5000, 9000), bucket)).toBe(0);
  expect(excess(at(0, 5000, 5000, 5000, 5000, 9000), bucket)).toBe(1);
});

test('`malformed` finds a NaN, and a refusal without Retry-After', () => {
  const bad = [exchange({ headers: { ...headers, ratelimit: '"a";r=NaN;t=1' } }), exchange({ status: 429 })];
  expect(malformed([exchange({}), ...bad])).toEqual(bad);
});

test.each([
  [200, 1, 0],
  [200, 0, 1],
  [200, 2, 1],
  [429, 0, 0],
  [429, 1, 1],
])('`misdelivered`, for a %i that reached the upstream %i times, finds %i', (status, times, found) => {
  expect(misdelivered([exchange({ status })], new Map([['a', times]]))).toHaveLength(found);
});
