import { execSync } from 'node:child_process';
import { ADMIN_TOKEN } from '../harness';
import { expect, test } from './test/fixtures';
import { confirm, inspect, press } from './test/screens';

const perAddress = { name: 'per-address', by: 'ip', limit: '600/min' };

test('every list of a new tenant says what belongs there, and the offered request works', async ({
  weir,
  tenant,
  signIn,
}) => {
  const page = await signIn('admin', 'Alice');
  const emptyStates = {
    reviews: 'Nothing is waiting',
    customers: 'No customer records yet',
    blocks: 'Nobody is blocked',
    tokens: 'No tokens yet',
    services: 'No services yet',
  };
  for (const [screen, text] of Object.entries(emptyStates)) {
    await page.goto(tenant.url(screen));
    await expect(page.getByText(text)).toBeVisible();
    await inspect(page, `${screen}-empty`);
  }

  execSync(await page.locator('pre').innerText(), {
    env: { PATH: process.env.PATH, WEIR_TOKEN: ADMIN_TOKEN, CURL_CA_BUNDLE: weir.certificate },
    stdio: 'ignore',
  });
  await page.reload();
  await expect(page.getByRole('row', { name: /shop/ })).toContainText('1 to review');
});

test('a service shows its rules as sentences and what nodes noticed, and can be retired', async ({
  tenant,
  signIn,
}) => {
  const partners = { name: 'partners', callers: ['a-secret-key'], limit: '600/min' };
  await tenant.publish('shop', [
    {
      name: 'create-order',
      match: { methods: ['POST'], path: '/shop/orders' },
      by: 'apiKey',
      limit: { rate: '60/min', burst: 10 },
      overrides: [partners, { plans: ['pro'], limit: '300/min' }],
    },
    { name: 'monthly', by: 'account', limit: '100000/month', algorithm: 'fixed-window', mode: 'shadow' },
    perAddress,
  ]);
  await tenant.publish('search', [perAddress]);
  await tenant.propose('search', [{ ...perAddress, limit: '900/min' }]);
  await tenant.propose('billing', [perAddress]);
  await tenant.proxied('/shop/cart', { 'x-forwarded-for': '203.0.113.9' });
  const page = await signIn('ops', 'Bob');

  await page.goto(tenant.url());
  await expect(page.getByRole('row')).toHaveText([
    /Service/,
    /billing.*Not published.*1 to review/,
    /search.*Version\s1.*1 to review.*On every node/,
    /shop.*3 rules.*On every node/,
  ]);
  await inspect(page, 'services');

  await page.getByRole('link', { name: 'shop' }).click();
  const rules = page.getByRole('region', { name: 'Rules' });
  await expect(rules).toContainText('Each API key: 60 a minute, up to 10 at once');
  await expect(rules).toContainText(/sha256:\w{8}… \(partners\): 600 a minute/);
  await expect(page.getByRole('note').filter({ hasText: 'WEIR_TRUSTED_PROXIES' })).toBeVisible();
  await inspect(page, 'service');

  await page.getByRole('link', { name: 'Fleet' }).click();
  await expect(page.getByRole('region', { name: 'Nodes' })).toContainText('Up to date');
  await inspect(page, 'fleet');

  await page.goBack();
  await confirm(page, 'Retire');
  await expect(page.getByText('This service is retired')).toBeVisible();
  await expect.poll(() => tenant.proxied('/shop/cart')).toBe(404);

  await page.getByRole('link', { name: 'Open version 1' }).click();
  await confirm(page, 'Roll back to version 1');
  await expect.poll(() => tenant.proxied('/shop/cart')).toBe(200);
});

test('a long list comes in pages, and its search lives in the URL', async ({ tenant, signIn }) => {
  for (let number = 100; number < 155; number++) await tenant.propose(`api-${number}`, [perAddress]);
  const page = await signIn('viewer');
  const services = page.getByRole('link', { name: /^api-/ });

  await page.goto(tenant.url('services'));
  await expect(services).toHaveCount(50);
  await expect(page.getByRole('button', { name: 'New service' })).toHaveAccessibleDescription(
    /^Only owner, ops or admin may/,
  );
  await press(page, 'Show more');
  await expect(services).toHaveCount(55);

  await page.getByRole('searchbox').fill('154');
  await expect(services).toHaveText(['api-154']);
  await page.reload();
  await expect(page.getByRole('searchbox')).toHaveValue('154');
  await expect(services).toHaveText(['api-154']);
  await page.getByRole('searchbox').fill('%');
  await expect(page.getByText('Nothing matches')).toBeVisible();
});

test('a screen says when it is loading, when it failed, and when there is no such thing', async ({
  tenant,
  signIn,
}) => {
  const page = await signIn('viewer');
  let dropConnection;
  const dropped = new Promise((resolve) => (dropConnection = resolve));
  await page.route('**/api/v1/tenants/*/services?*', (route) => dropped.then(() => route.abort()));

  await page.goto(tenant.url('services'));
  await expect(page.getByRole('heading', { name: 'Services' })).toBeVisible();
  await expect(page.getByRole('status', { name: 'Loading' })).toBeVisible();
  dropConnection();
  await expect(page.getByRole('alert')).toContainText('The control plane can’t be reached');
  await inspect(page, 'failed');
  await page.unrouteAll();
  await press(page, 'Try again');
  await expect(page.getByText('No services yet')).toBeVisible();

  await page.route('**/api/**', (route) => route.abort());
  await expect(page.getByText('What you see may be out of date')).toBeVisible();
  await page.unrouteAll();

  await page.goto(tenant.url('services/missing'));
  await expect(page.getByRole('alert')).toContainText('missing');
  await page.goto(tenant.url('../default/services'));
  await expect(page.getByRole('heading', { name: 'No such tenant' })).toBeVisible();
});

test('in a narrow window the menu opens by keyboard, and closes on the way', async ({ tenant, signIn }) => {
  const page = await signIn('viewer');
  await page.setViewportSize({ width: 375, height: 740 });
  await page.goto(tenant.url('services'));
  await expect(page.getByText('No services yet')).toBeVisible();
  const menu = page.getByRole('navigation', { name: 'Main' });

  // Past the skip link and the search box.
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await menu.getByRole('link', { name: 'Fleet' }).press('Enter');
  await expect(page).toHaveTitle('Fleet · Weir');
  await expect(menu).toBeHidden();
});
