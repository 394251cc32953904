import { reportStreams } from '@weir/contracts';
import { redisCommand, startRedis, waitFor } from '@weir/testing';
import { pino } from 'pino';
import { Outbox } from './outbox';
import { ReportSender } from './report-sender';

let redis, outbox, sender;
beforeEach(async () => {
  redis = await startRedis();
  outbox = new Outbox(99_999);
  const streamBytes = { usage: 1000, sample: 1000 };
  sender = new ReportSender(
    { usage: outbox, sample: new Outbox(1) },
    redis.url,
    pino({ level: 'silent' }),
    streamBytes,
  );
});
afterEach(async () => {
  await sender.close();
  await redis.stop();
});

const isEmpty = async () => (await outbox.read(1)).length === 0;

async function sequencesInRedis() {
  const text = await redisCommand(redis, 'XRANGE', reportStreams.usage, '-', '+');
  return [...text.matchAll(/"sequence":(\d+)/g)].map(([, sequence]) => Number(sequence));
}

test('reports wait out an outage, and then arrive in order', async () => {
  await redis.kill();
  for (const atMs of [1, 2, 3]) outbox.add(atMs, {});
  await sender.deliver();
  expect(await isEmpty()).toBe(false);
  await redis.restart();
  await waitFor('the delivery', isEmpty);
  expect(await sequencesInRedis()).toEqual([1, 2, 3]);
});

test('a stream that nobody reads keeps to its size, and expires', async () => {
  for (let atMs = 0; atMs < 10; atMs++) outbox.add(atMs, { padding: 'x'.repeat(200) });
  await waitFor('the delivery', isEmpty);
  expect(await sequencesInRedis()).toEqual([8, 9, 10]);
  expect(await redisCommand(redis, 'TTL', reportStreams.usage)).toMatch(/60\d{4}/);
});
