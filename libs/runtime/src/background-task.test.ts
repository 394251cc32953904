import { setImmediate as nextTurn } from 'node:timers/promises';
import { BackgroundTask, createLogger } from '.';

const log = createLogger('test', { WEIR_LOG_LEVEL: 'silent' });

test('the calls made during a run share one further run', async () => {
  const ends: (() => void)[] = [];
  const task = new BackgroundTask('Failed', log, () => new Promise((resolve) => ends.push(resolve)));
  const first = task.run();
  await nextTurn();
  const later = [task.run(), task.run()];
  await nextTurn();
  expect(ends).toHaveLength(1);

  ends[0]();
  await first;
  await nextTurn();
  ends[1]();
  await Promise.all(later);
  expect(ends).toHaveLength(2);
});

test('a lasting failure is logged once, counted each time, and forgotten once mended', async () => {
  const warn = jest.spyOn(log, 'warn');
  let broken = true;
  const task = new BackgroundTask("Can't save", log, async () => {
    if (broken) throw new Error('disk full');
  });
  await task.run();
  await task.run();
  expect(warn.mock.calls).toEqual([["Can't save: disk full"]]);
  expect(task).toMatchObject({ failures: 2, problem: "Can't save: disk full" });

  broken = false;
  await task.run();
  expect(task).toMatchObject({ failures: 2, problem: undefined });
});

test('runs no more once stopped', async () => {
  const work = jest.fn(async () => {});
  const task = new BackgroundTask('Failed', log, work);
  await task.stop();
  await task.run();
  expect(work).not.toHaveBeenCalled();
});

test('it repeats until it is stopped, and leaves no timer', async () => {
  jest.useFakeTimers();
  try {
    let runs = 0;
    const task = new BackgroundTask('Failed', log, async () => void runs++);
    task.repeat(1000);
    await jest.advanceTimersByTimeAsync(3500);
    await task.stop();
    expect([runs, jest.getTimerCount()]).toEqual([3, 0]);
  } finally {
    jest.useRealTimers();
  }
});
