import { FairQueue } from './fair-queue';

test("jobs run one at a time, and a tenant's backlog or failure holds up no other", async () => {
  const queue = new FairQueue();
  const events = [];
  const job = (name) =>
    queue.run(name[0], async () => {
      events.push(name);
      await new Promise(setImmediate);
      events.push(name);
      if (name === 'a1') throw new Error(name);
      return name;
    });
  const results = await Promise.allSettled(['a1', 'a2', 'a3', 'b1', 'b2', 'c1'].map(job));
  expect(events).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3'].flatMap((name) => [name, name]));
  expect(results.map(({ value }) => value)).toEqual([undefined, 'a2', 'a3', 'b1', 'b2', 'c1']);
});
