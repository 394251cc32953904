import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Lab } from '../harness';

const lab = new Lab();
afterAll(() => lab.close());

const read = (name) => parse(readFileSync(join('deploy/monitoring', name), 'utf8'));
const dashboard = read('dashboard.json');
const queries = [
  ...read('alerts.yaml').groups.flatMap(({ rules }) => rules.map(({ expr }) => expr)),
  ...dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
];

test('the alerts and the dashboard name only metrics, labels and outcomes that a node serves', async () => {
  const config = join(lab.directory(), 'shop.yaml');
  writeFileSync(config, 'service: shop\nrules: [{ name: everything, by: ip, limit: 1/s }]');
  const { checkUrl } = await lab.dataPlane({}, { config });
  const served = (await (await fetch(`${checkUrl}/metrics`)).text()).split('\n');

  const unknown = queries.flatMap((query) => {
    // The recorded series and `exported_service` come from Prometheus. prometheus.test.ts runs the queries on it.
    const asServed = query
      .replaceAll('service_outcome:weir_requests:rate5m', 'weir_requests_total')
      .replace(/exported_service!?="",/g, '')
      .replaceAll('exported_service', 'service');
    const selectors = [...asServed.matchAll(/(weir_\w+)(?:\{([^}]*)\})?/g)];
    expect(selectors).not.toEqual([]);
    const grouped = [...query.matchAll(/(?:by|on) \(([^)]*)\)/g)].flatMap(([, labels]) =>
      labels.split(', ').map((label) => `${label}=`),
    );
    return selectors
      .filter(([, name, matchers = '']) => {
        const wanted = [
          ...grouped,
          ...matchers.split(',').map((matcher) => matcher.replace('!=', '=').replace(/~.*/, '')),
        ];
        return !served.some(
          (line) => line.split(/[{ ]/)[0] === name && wanted.every((part) => line.includes(part)),
        );
      })
      .map(([selector]) => selector);
  });
  expect(unknown).toEqual([]);
});
