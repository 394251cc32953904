// Runs the shipped alerts and dashboard queries in `promtool test rules`, as each kind of scrape would store the series.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { scratchDirectory, TestProcess } from '@weir/testing';

const dashboard = JSON.parse(readFileSync('deploy/monitoring/dashboard.json', 'utf8'));
const directory = scratchDirectory();
afterAll(() => directory.remove());

async function promtool(test) {
  const file = join(directory.path, 'test.json');
  const rule_files = [resolve('deploy/monitoring/alerts.yaml')];
  // Rules are never evaluated at the very instant of a scrape, which would put one more sample in each window.
  writeFileSync(file, JSON.stringify({ rule_files, evaluation_interval: '61s', tests: [test] }));
  const run = new TestProcess('promtool', ['test', 'rules', file]);
  expect([await run.exited, run.output]).toEqual([0, expect.stringContaining('SUCCESS')]);
}

const selector = (name, labels) =>
  `${name}{${Object.entries(labels).map(([label, value]) => `${label}="${value}"`)}}`;

describe.each([
  ['every minute', 60, false],
  ['every 15 s', 15, false],
  ['every minute by a ServiceMonitor', 60, true],
])('scraped %s', (_, stepSeconds, byServiceMonitor) => {
  const interval = `${stepSeconds}s`;
  const times = Array.from({ length: (100 * 60) / stepSeconds }, (_, step) => step * stepSeconds);

  /** `valueAt` takes the time in seconds. */
  function series(name, { service = '', ...labels }, valueAt) {
    const stored = byServiceMonitor ? { service: 'weir-data-plane', exported_service: service } : { service };
    const values = times.map(valueAt).join(' ');
    return { series: selector(`weir_${name}`, { instance: 'a', ...stored, ...labels }), values };
  }
  const constant = (value) => () => value;
  const perSecond =
    (rate, fromMinute = 0) =>
    (seconds) =>
      rate * Math.max(0, seconds - fromMinute * 60);
  const stepAt = (minute) => (seconds) => Number(seconds >= minute * 60);
  const requests = (service, outcome, valueAt) => series('requests_total', { service, outcome }, valueAt);

  /** Holds that exactly these alerts fire at that minute. */
  const firing = (minute, ...alerts) => ({
    expr: 'count by (alertname, instance, service) (ALERTS{alertstate="firing"})',
    eval_time: `${minute}m`,
    exp_samples: alerts.map((labels) => ({ labels: selector('', labels), value: 1 })),
  });
  const ofNode = (alertname, instance = 'a') => ({
    alertname,
    instance,
    ...(byServiceMonitor && { service: 'weir-data-plane' }),
  });

  const healthy = () => [
    ...['a', 'b'].flatMap((instance) => [
      series('config_version', { instance, service: 'shop' }, constant(7)),
      series('config_version', { instance, service: 'blog' }, constant(2)),
    ]),
    series('store_available', {}, constant(1)),
    series('config_behind', {}, constant(0)),
    requests('shop', 'allowed', perSecond(1000)),
    requests('shop', 'refused', perSecond(10)),
    requests('blog', 'allowed', perSecond(10)),
  ];

  test('no alert fires for a healthy fleet, or for one failed request', () =>
    promtool({
      interval,
      input_series: [
        ...healthy(),
        requests('shop', 'unavailable', stepAt(85)),
        series('proxy_shed_total', {}, stepAt(85)),
        series('store_fallback_decisions_total', {}, stepAt(85)),
      ],
      promql_expr_test: Array.from({ length: 12 }, (_, minute) => firing(84 + minute)),
    }));

  test('each alert fires for its trouble, and names the node or the service', () =>
    promtool({
      interval,
      input_series: [
        ...healthy(),
        requests('shop', 'unavailable', perSecond(1, 85)),
        series('proxy_shed_total', { instance: 'b' }, perSecond(1, 85)),
        series('store_fallback_decisions_total', {}, perSecond(1, 85)),
        series('store_available', { instance: 'b' }, (seconds) => 1 - stepAt(85)(seconds)),
        series('config_behind', { instance: 'b' }, stepAt(85)),
        series('config_version', { instance: 'c', service: 'shop' }, (seconds) => 7 - stepAt(85)(seconds)),
        // Too few to show in a sum over both services.
        requests('blog', 'refused', perSecond(10, 85)),
      ],
      promql_expr_test: [
        firing(84),
        firing(
          92,
          { alertname: 'WeirAnswering503', instance: 'a', service: 'shop' },
          ofNode('WeirAnswering503', 'b'),
          ofNode('WeirCountingWithoutRedis'),
          ofNode('WeirCountingWithoutRedis', 'b'),
          ofNode('WeirConfigUnusable', 'b'),
          { alertname: 'WeirNodeBehindOnConfig', instance: 'c', service: 'shop' },
          { alertname: 'WeirRefusalsJumped', service: 'blog' },
        ),
      ],
    }));

  test("the dashboard lists Weir's services, and shows the chosen one", () => {
    const shows = (expr, ...samples) => ({
      expr,
      // promtool loads samples only up to its last evaluation of the rules.
      eval_time: `${90 * 61}s`,
      exp_samples: samples.map(([labels, value]) => ({ labels: selector('', labels), value })),
    });
    function panel(title, service) {
      const [target] = dashboard.panels.find((each) => each.title === title).targets;
      // Grafana's rate interval is four times the query's least step, or else four times 15 s.
      const query = target.expr.replaceAll('$__rate_interval', target.interval === '1m' ? '4m' : '1m');
      return `round(1000 * (${query.replaceAll('$service', service)})) / 1000`;
    }
    const services = /^query_result\((.*)\)$/.exec(dashboard.templating.list[1].query)[1];
    const refusals = { service: 'shop', rule: 'keys', outcome: 'refused' };
    const counters = ['store_calls_total', 'upstream_failures_total'];
    return promtool({
      interval,
      input_series: [
        ...healthy(),
        series('rule_decisions_total', refusals, perSecond(10)),
        ...counters.map((name) => series(name, {}, perSecond(3))),
      ],
      promql_expr_test: [
        shows(services, [{ service: 'shop' }, 2], [{ service: 'blog' }, 1]),
        shows(panel('Requests', '.*'), [{}, 1020]),
        shows(panel('Requests', 'blog'), [{}, 10]),
        shows(panel('Refused', 'shop'), [{}, 0.01]),
        shows(panel('Requests by outcome', 'blog'), [{ outcome: 'allowed' }, 10]),
        shows(panel('Refusals by rule', 'shop'), [refusals, 10]),
        shows(panel('Oldest version in use', '.*'), [{ service: 'shop' }, 7], [{ service: 'blog' }, 2]),
        shows(panel('Redis', '.*'), [{}, 3]),
        shows(panel('Upstream trouble', '.*'), [{}, 3]),
      ],
    });
  });
});
