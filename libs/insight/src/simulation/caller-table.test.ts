import { range } from '../test/traffic';
import { CallerTable } from './caller-table';

test('a full table of callers keeps the refused ones', () => {
  const table = new CallerTable(10);
  for (const index of range(1000))
    table.add(index % 100 === 0 ? 'refused' : `caller ${index}`, index % 100 === 0, false);
  expect(table.sorted().length).toBeLessThanOrEqual(10);
  expect([table.sorted()[0], table.hasEvicted]).toEqual([
    { caller: 'refused', requests: 10, refused: 10, refusedByOther: 0 },
    true,
  ]);
});
