// Only localhost is looked up, which needs no name server.
import { waitFor } from '@weir/testing';
import { OverflowingResolver } from './overflowing-resolver';
import { withoutThreads } from './test/without-threads';

let resolver;
beforeEach(() => (resolver = new OverflowingResolver()));
afterEach(() => resolver.close());

test('look-ups are answered while all threads hang, and need no other process afterwards', async () => {
  await withoutThreads(async () => {
    expect(await resolver.lookUp('localhost')).toContain('127.0.0.1');
    expect(await resolver.lookUp('localhost')).toContain('127.0.0.1');
    expect(resolver.overdue.size).toBe(1);
  });
  await waitFor('the stuck look-up to end', () => resolver.overdue.size === 0);
  resolver.overflow.close();
  const lookUp = resolver.lookUp('localhost');
  expect(resolver.overflow.child).toBeUndefined();
  expect(await lookUp).toContain('127.0.0.1');
});

test('a slow look-up outlasts the other process', async () => {
  resolver.overflow.lookUp = () => Promise.reject(new Error('No more processes'));
  let lookUp;
  await withoutThreads(async () => {
    lookUp = resolver.lookUp('localhost');
    await waitFor('the look-up to be overdue', () => resolver.overdue.size === 1);
  });
  expect(await lookUp).toContain('127.0.0.1');
});
