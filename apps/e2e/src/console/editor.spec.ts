import type { Locator, Page } from '@playwright/test';
import { expect, test } from './test/fixtures';
import { inspect, press, submit } from './test/screens';

const hello = { name: 'hello', match: { methods: ['GET'], path: '/shop/hello' }, by: 'ip', limit: '1/hour' };
const search = { name: 'search', match: { path: '/shop/search/*' }, by: 'apiKey', limit: '10/s' };

const field = (scope: Page | Locator, name: string) => scope.getByRole('textbox', { name, exact: true });
const ruleOf = (page: Page, name: string) => page.getByRole('group', { name: `Rule ${name}`, exact: true });
const panel = (page: Page, name: string) => page.getByRole('region', { name });
const show = (page: Page, view: string) => page.getByLabel('View of the draft').getByText(view).click();

async function send(page: Page, button: string): Promise<void> {
  await press(page, button);
  await submit(page, { Message: 'Because' });
  await page.waitForURL(/versions\/\d+$/);
}

test('an admin raises a limit and publishes it, and the next request passes', async ({
  tenant,
  weir,
  signIn,
}) => {
  await tenant.publish('shop', [hello, search]);
  expect([await tenant.proxied('/shop/hello'), await tenant.proxied('/shop/hello')]).toEqual([200, 429]);
  const page = await signIn('admin');
  await page.goto(tenant.url('services/shop/edit'));

  const limit = field(ruleOf(page, 'hello'), 'Limit');
  await limit.fill('100');
  await press(page, 'Publish…');
  await expect(limit).toBeFocused();
  await expect(limit).toHaveAccessibleDescription(/has no window/);

  await limit.fill('100 per hour');
  await expect(panel(page, 'Your draft')).toContainText('hello: 1 → 100 an hour for each address');
  await expect(panel(page, 'Try a request')).toContainText('100 an hour for ip:127.0.0.1');
  await inspect(page, 'editor');

  await press(page, 'Publish…');
  await expect(page.getByRole('dialog')).toContainText('hello: 1 → 100 an hour');
  await inspect(page, 'editor-publish');
  await submit(page);
  await page.waitForURL(/versions\/2$/);
  await weir.runs(`${tenant.name}/shop`, 2);
  expect(await tenant.proxied('/shop/hello')).toBe(200);
  expect(await page.evaluate(() => Object.keys(localStorage).join())).not.toContain('weir-draft');
});

test('the form and the YAML are one draft, which survives a reload without its keys', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [search]);
  const page = await signIn('owner');
  await page.goto(tenant.url('services/shop/edit'));
  await field(page, 'Burst').fill('4');
  await press(page, 'Add a window');
  await page.keyboard.type('1000/day');
  await press(page, 'Add an override');
  await page.keyboard.type('sk_live_0,');
  await expect(panel(page, 'Your draft')).toContainText(
    /new override for sha256:\w{8}…: 10 a second, up to 4 at once, and 1,000 a day/,
  );
  await inspect(page, 'editor-override');
  await show(page, 'YAML');
  const yaml = field(page, 'Quota document as YAML');
  await expect(yaml).toContainText('burst: 4');

  const withOverride = (limit: string) =>
    `service: shop\nrules:\n  - name: search\n    by: apiKey\n    limit: ${limit}\n    overrides:\n      - { callers: [sk_live_1], limit: 99/s }\n`;
  await yaml.fill(withOverride('soon'));
  await expect(panel(page, 'Your draft')).toContainText('Line 5 · search › limit');
  await inspect(page, 'editor-yaml');

  await show(page, 'Form');
  await page.reload();
  await expect(field(page, 'Limit')).toHaveValue('soon');
  await expect(page.getByRole('group', { name: 'Override 1' })).toContainText(/sha256:\w{8}…/);
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain('sk_live');

  await field(page, 'Limit').fill('5/s');
  await page.getByText('Who sends it').click();
  await field(page, 'Request headers').fill('X-Api-Key: sk_live_1');
  await expect(panel(page, 'Try a request')).toContainText(/99 a second for apiKey:sha256:.*by override 1/);
  await expect(page.getByRole('button', { name: 'Publish…' })).toHaveCount(0);

  await press(page, 'Discard…');
  await submit(page);
  await expect(field(page, 'Limit')).toHaveValue('10/s');
});

test('a new service starts from an OpenAPI file, and stays workable at 1,000 rules', async ({
  tenant,
  signIn,
}) => {
  const paths = Object.fromEntries(
    Array.from({ length: 1000 }, (_, index) => [
      `/things-${index}/{id}`,
      { get: { operationId: `get-${index}` } },
    ]),
  );
  const page = await signIn('owner');
  await page.goto(tenant.url('new-service'));
  await field(page, 'Service name').fill('things');
  await press(page, 'Identity and more');
  await page.getByLabel('Users come from').selectOption('header');
  await press(page, 'More settings');
  await inspect(page, 'editor-new');

  await press(page, 'From OpenAPI…');
  const buffer = Buffer.from(JSON.stringify({ openapi: '3.1.0', paths }));
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'api.json', mimeType: 'application/json', buffer });
  await submit(page, { 'Each rule allows': '5/s' });
  await press(page, 'Done');
  await expect(page.getByRole('group', { name: /^Rule / })).toHaveCount(10);

  await page.getByLabel('Find a rule').fill('things-777');
  await field(ruleOf(page, 'get-777'), 'Path').fill('things');
  await page.getByLabel('Find a rule').clear();
  await page.getByRole('button', { name: /get-777 › match.path/ }).click();
  await expect(field(ruleOf(page, 'get-777'), 'Path')).toBeFocused();
  await page.keyboard.press('Home');
  await page.keyboard.type('/');

  await send(page, 'Propose…');
  const { config } = await tenant.api.must('GET', `/tenants/${tenant.name}/services/things/versions/1`);
  expect(config.identity).toEqual({ user: { header: 'x-user-id' } });
  expect(config.rules).toHaveLength(1000);
  expect(config.rules[777]).toMatchObject({ match: { path: '/things' }, limit: '5/s' });
});

test('a taken name or route, a missing host and a missing user source show while editing', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [hello]);
  const page = await signIn('admin');
  await page.goto(tenant.url('new-service'));
  await press(page, 'Publish…');
  await expect(field(page, 'Service name')).toBeFocused();
  await page.keyboard.type('shop');
  await expect(field(page, 'Service name')).toHaveAccessibleDescription(
    /A service named shop is live already/,
  );

  await field(page, 'Service name').fill('cart');
  await field(page, 'Upstream').fill('http://127.0.0.1:9000');
  await expect(field(page, 'Hosts')).toHaveAccessibleDescription(/Is missing/);
  await field(page, 'Hosts').fill(tenant.host);
  await field(page, 'Path prefix').fill('/shop');
  await expect(panel(page, 'Your draft')).toContainText('The service shop already answers');
  await expect(page.getByRole('button', { name: 'Publish…' })).toBeDisabled();

  await page.getByLabel('Count for').selectOption('user');
  await press(page, 'Choose where users come from');
  await expect(page.getByLabel('Users come from')).toBeFocused();
  await page.getByLabel('Users come from').selectOption('header');
  await expect(panel(page, 'Your draft')).toContainText('Valid');
});

test('a link prefills an override, and a version published meanwhile is brought in', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [hello]);
  const page = await signIn('owner');
  await page.goto(tenant.url('services/shop/edit?rule=hello&caller=ip:192.0.2.7&limit=50/hour'));
  await expect(field(page, 'Allowance')).toBeFocused();
  await expect(page).toHaveURL(/edit$/);

  await tenant.publish('shop', [hello, search]);
  await page.reload();
  await expect(page.getByRole('button', { name: 'Propose…' })).toBeDisabled();
  await press(page, 'Bring its changes in');
  await send(page, 'Propose…');
  expect(await tenant.api.must('GET', `/tenants/${tenant.name}/services/shop/versions/3`)).toMatchObject({
    baseVersion: 2,
    config: { rules: [{ ...hello, overrides: [{ callers: ['192.0.2.7'], limit: '50/hour' }] }, search] },
  });
});
