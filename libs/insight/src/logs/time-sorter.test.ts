import fc from 'fast-check';
import { TimeSorter } from './time-sorter';

test('the sorter gives the order of a stable sort, however much went to disk', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(20), { maxLength: 80, size: 'max' }), (times) => {
      const items = times.map((atMs, index) => ({ atMs, index }));
      const sorter = new TimeSorter({ run: 9, block: 4 });
      for (const item of items) {
        sorter.add(item);
        sorter.noteBytesRead(1);
      }
      const sorted = [];
      for (const batch of sorter.sorted()) sorted.push(...batch);
      sorter.close();
      expect(sorted).toEqual(items.toSorted((one, other) => one.atMs - other.atMs));
    }),
    { seed: 7, numRuns: 30 },
  );
});
