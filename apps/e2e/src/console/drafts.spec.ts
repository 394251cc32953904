import type { Page } from '@playwright/test';
import { expect, PASSWORD, test } from './test/fixtures';
import { inspect, press, submit } from './test/screens';

const search = { name: 'search', by: 'apiKey', limit: '10/s' };

const field = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
const show = (page: Page, view: string) => page.getByLabel('View of the draft').getByText(view).click();
const stored = (page: Page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));

test('a draft with mistakes, keys and comments outlasts other screens, the session and a reload', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [search]);
  const page = await signIn('admin');
  await page.goto(tenant.url('services/shop/edit?view=yaml'));
  const yaml = field(page, 'Quota document as YAML');
  const typed = (by: string) => `# Shop team
hosts: [${tenant.host}]
service: shop
rules:
  - name: search
    by: ${by}
    limit: 10/s # agreed in May
    overrides:
      - { callers: [banana], limit: 99/s } # Acme has banana
  - name: orders
    by: ip
    limt: 5/s
`;
  await yaml.fill(typed('apiKy').replace('service: shop', 'service: cart'));
  await expect(page.getByRole('button', { name: /Line 3 · service Must stay/ })).toBeVisible();
  await yaml.fill(typed('apiKy'));
  await page.getByRole('link', { name: 'Fleet' }).click();
  await page.context().clearCookies();
  await page.goBack();
  await page.getByLabel('Email').fill(`admin@${tenant.host}`);
  await page.getByLabel('Password', { exact: true }).fill(PASSWORD);
  await press(page, 'Sign in');
  await expect(yaml).toHaveText(typed('apiKy').replaceAll('\n', ''));
  expect(await stored(page)).not.toContain('banana');

  await yaml.fill(typed('apiKey'));
  await show(page, 'Form');
  await page.reload();
  await expect(page.getByRole('group', { name: 'Rule orders' })).toContainText('limt: 5/s');
  expect(await stored(page)).not.toContain('banana');
  await press(page, 'Remove limt');
  await field(page, 'Limit').last().fill('5/s');
  await field(page, 'Rule name').first().fill('find');

  // Both answers are lost after the control plane has acted.
  await page.route(/versions(\/2\/publish)?$/, async (route) => {
    await route.fetch();
    await route.abort();
  });
  await press(page, 'Publish…');
  await submit(page);
  await page.waitForURL(/versions\/2$/);
  await expect(page.getByText('not published')).toHaveCount(0);
  expect(await tenant.api.must('GET', `/tenants/${tenant.name}/services/shop`)).toMatchObject({
    liveVersion: 2,
    latestVersion: 2,
  });
  await page.goto(tenant.url('services/shop/edit?view=yaml'));
  await expect(yaml).toContainText(/^# Shop team.*name: find.*10\/s # agreed in May.*# Acme has sha256:/);
});

test("an import names what it skips, and offers the file's key header to the same draft", async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [search]);
  const page = await signIn('owner');
  await page.goto(tenant.url('services/shop/edit'));
  await press(page, 'From OpenAPI…');
  const description = {
    openapi: '3.1.0',
    paths: { '/search': { get: { operationId: 'search' } }, '/cart': { get: {} } },
    components: { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Shop-Key' } } },
  };
  const buffer = Buffer.from(JSON.stringify(description));
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'api.json', mimeType: 'application/json', buffer });
  await submit(page);
  await expect(page.getByRole('dialog')).toContainText('search (GET /search)');
  await press(page, 'Read keys as the file does');
  await expect.poll(() => stored(page)).toContain('x-shop-key');
  expect(
    await page.evaluate(() => Object.keys(localStorage).filter((key) => key.startsWith('weir-draft'))),
  ).toHaveLength(1);
});

test('Edit finds a draft from before the first publish, tabs keep their own, and conflicts are settled one by one', async ({
  tenant,
  signIn,
}) => {
  const service = `/tenants/${tenant.name}/services/shop`;
  await tenant.propose('shop', [search]);
  const page = await signIn('owner');
  await page.goto(tenant.url('services/shop/edit?from=1'));
  await expect(page.getByText('1 version waits to go live')).toBeVisible();
  await field(page, 'Limit').fill('20/s');
  await press(page, 'Add an override');
  await page.keyboard.type('mine,');
  await expect.poll(() => stored(page)).toContain('sha256:');

  await tenant.api.must('POST', `${service}/versions/1/publish`);
  const tab = await page.context().newPage();
  await tab.goto(tenant.url('services/shop'));
  await tab.getByRole('link', { name: 'Edit' }).click();
  await expect(field(tab, 'Limit')).toHaveValue('20/s');
  await expect(tab.getByRole('button', { name: 'Propose…' })).toBeEnabled();
  await field(tab, 'Limit').fill('30/s');
  await expect(page.getByText('You have 1 other draft')).toBeVisible();
  await tab.close();

  const theirs = { callers: ['theirs'], limit: '7/s' };
  await tenant.publish('shop', [{ ...search, limit: '40/s', mode: 'shadow', overrides: [theirs] }]);
  await page.reload();
  await expect(field(page, 'Limit')).toHaveValue('20/s');
  await expect(page.getByRole('button', { name: 'Bring its changes in' })).toBeDisabled();
  await page.mouse.move(700, 400);
  await page.mouse.wheel(0, 2000);
  await expect(page.getByRole('radiogroup', { name: /change limit/ })).not.toBeInViewport();
  await expect(page.getByRole('button', { name: 'Version 2 went live' })).toBeInViewport();
  await press(page, 'Version 2 went live');
  await page.getByRole('radio', { name: 'Yours' }).check();
  await inspect(page, 'editor-conflict');
  await press(page, 'Bring its changes in');
  await press(page, 'Propose…');
  await submit(page);
  await page.waitForURL(/versions\/3$/);
  expect((await tenant.api.must('GET', `${service}/versions/3`)).config.rules).toMatchObject([
    { limit: '20/s', mode: 'shadow', overrides: [{ limit: '20/s' }, { limit: '7/s' }] },
  ]);

  await tenant.api.publish(
    { service: 'fair-use', appliesTo: 'all', rules: [{ ...search, name: 'daily' }] },
    tenant.name,
  );
  await page.goto(tenant.url('services/shop'));
  await expect(page.getByRole('region', { name: 'Shared quota: fair-use' })).toContainText('daily');
  await page.getByRole('link', { name: 'Edit' }).click();
  await expect(field(page, 'Limit')).toHaveValue('30/s');
});
