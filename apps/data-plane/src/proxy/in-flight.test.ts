import { InFlight } from './in-flight';

test('each service leaves a tenth of what it finds to the others, and gets its places back', () => {
  const inFlight = new InFlight(1000);
  const fill = (service) => {
    const releases = [];
    for (let count = inFlight.roomFor(service); count; count = inFlight.roomFor(service)) {
      const request = { deadline: Infinity, expire() {} };
      inFlight.add(request, count);
      releases.push(() => inFlight.delete(request, count));
    }
    return releases;
  };
  const services = Array.from({ length: 5 }, () => ({ stats: {} }));
  const held = services.map(fill);
  expect(held.map(({ length }) => length)).toEqual([900, 90, 9, 1, 0]);
  // An exchange may finish twice: when it answers, and when its client leaves.
  for (const release of [...held.flat(), ...held.flat()]) release();
  expect(fill(services[0])).toHaveLength(900);
});
