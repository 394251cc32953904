import { fingerprint, type QuotaDocument } from '@weir/policy';
import { BackgroundTask, type Logger } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';

const SHOP = 'demo-shop';

/** The limits fit the traffic badly on purpose, so that the console has refusals to show and changes to suggest. */
const shopRules: QuotaDocument['rules'] = [
  {
    name: 'products',
    match: { methods: ['GET'], path: '/demo/shop/products/*' },
    by: 'apiKey',
    limit: '1000/min',
  },
  {
    name: 'search',
    match: { methods: ['GET'], path: '/demo/shop/search' },
    by: 'apiKey',
    limit: { rate: '60/min', burst: 3 },
  },
  {
    name: 'orders',
    match: { methods: ['POST'], path: '/demo/shop/orders' },
    by: 'apiKey',
    limit: '10/min',
    overrides: [{ name: 'wholesale', callers: [fingerprint('demo-key-1')], limit: '60/min' }],
  },
  { name: 'shop-by-address', match: { path: '/demo/shop/*' }, by: 'ip', limit: '60/min', mode: 'shadow' },
];

/** A service of its own, so that its callers never touch the count of `/demo/hello`. */
export function shopQuota(upstream: string): QuotaDocument {
  return { service: SHOP, pathPrefix: '/demo/shop', upstream, rules: shopRules };
}

interface TrafficPattern {
  /** The numbers of the first and last caller who follows it. */
  callers: [number, number];
  method: 'GET' | 'POST';
  path: string;
  everySeconds: number;
  atOnce: number;
}

const patterns: TrafficPattern[] = [
  { callers: [1, 40], method: 'GET', path: 'products/42', everySeconds: 6, atOnce: 1 },
  // A search box that sends a request at every keystroke.
  { callers: [1, 12], method: 'GET', path: 'search', everySeconds: 25, atOnce: 6 },
  { callers: [1, 20], method: 'POST', path: 'orders', everySeconds: 45, atOnce: 1 },
  // A crawler, which exceeds only the shadow rule.
  { callers: [42, 42], method: 'GET', path: 'products/7', everySeconds: 0.35, atOnce: 1 },
  // A client that retries without backing off.
  { callers: [41, 41], method: 'POST', path: 'orders', everySeconds: 0.6, atOnce: 1 },
];

/**
 * Simulates the shop's customers, and returns a function that stops them. They ask the decision service, as a gateway would,
 * so whatever else is published, no real upstream ever gets a made-up request.
 */
export function startDemoTraffic(checkUrl: string, log: Logger): () => Promise<void> {
  const due: object[] = [];
  const sending = new BackgroundTask(`The customers of ${SHOP} can't call it`, log, async () => {
    if (due.length === 0) return;
    const response = await fetch(`${checkUrl}/v1/check`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(due.splice(0)),
    });
    await response.arrayBuffer();
    if (response.status === 404) throw new Error('it is retired, or the database had other services first.');
    if (!response.ok) throw new Error(`the decision service answers ${response.status}.`);
  });

  async function simulate(
    { method, path, everySeconds, atOnce }: TrafficPattern,
    caller: number,
  ): Promise<void> {
    const check = {
      service: SHOP,
      method,
      path: `/demo/shop/${path}`,
      ip: `203.0.113.${caller}`,
      apiKey: `demo-key-${caller}`,
    };
    for (let jitter = Math.random(); ; jitter = 0.5 + Math.random()) {
      const wave = 1 + 0.4 * Math.sin(Date.now() / 100_000);
      await sleep(1000 * everySeconds * jitter * wave, undefined, { ref: false });
      due.push(...Array<object>(atOnce).fill(check));
      await sending.run();
    }
  }

  for (const pattern of patterns) {
    for (let caller = pattern.callers[0]; caller <= pattern.callers[1]; caller++)
      void simulate(pattern, caller);
  }
  return () => sending.stop();
}
