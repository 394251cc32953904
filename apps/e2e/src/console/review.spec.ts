import { readFile } from 'node:fs/promises';
import { expect, test } from './test/fixtures';
import { confirm, inspect, press, proposeLimit, submit } from './test/screens';

const orders = (limit) => ({ name: 'create-order', match: { path: '/shop/orders' }, by: 'ip', limit });
const search = (limit) => ({
  name: 'search',
  match: { methods: ['GET'], path: '/shop/search' },
  by: 'apiKey',
  limit,
});

test('an owner proposes, ops approves, the proxy follows, and ops rolls back', async ({ tenant, signIn }) => {
  await tenant.publish('shop', [orders('60/hour')]);
  const [owner, ops] = [await signIn('owner', 'Alice'), await signIn('ops', 'Bob')];
  const order = () => tenant.proxied('/shop/orders');

  await owner.goto(tenant.url('services/shop/edit'));
  await proposeLimit(owner, '2/hour', 'Slow the scrapers down');
  await owner.getByRole('button', { name: 'Reject' }).press('Tab');
  await expect(owner.getByRole('tooltip', { name: 'Nobody approves their own version.' })).toBeVisible();
  await expect(owner.getByRole('button', { name: 'Publish' })).toHaveAccessibleDescription(
    'It must be approved first.',
  );

  await ops.goto(tenant.url('reviews'));
  await expect(ops.getByRole('row', { name: /shop, version 2/ })).toContainText('Alice');
  await inspect(ops, 'reviews');
  await ops.getByRole('link', { name: 'shop, version 2' }).click();
  await expect(ops.getByText('create-order: 60 → 2 an hour for each address')).toBeVisible();
  await expect(ops.getByRole('note')).toContainText('1 warning');
  await confirm(ops, 'Approve', { Comment: 'Agreed with support' });
  expect([await order(), await order(), await order()]).toEqual([200, 200, 200]);

  await owner.reload();
  await expect(owner.getByRole('region', { name: 'Comments' })).toContainText('Agreed with support');
  await confirm(owner, 'Publish');
  await expect(owner.getByRole('region', { name: 'Delivery' })).toContainText('On every node');
  expect(await order()).toBe(429);
  await inspect(owner, 'version-live');

  await ops.reload();
  await press(ops, 'Roll back to version 1');
  await expect(ops.getByRole('dialog')).toContainText('create-order: 2 → 60 an hour');
  await inspect(ops, 'rollback-dialog');
  await submit(ops, { Comment: 'It hit real customers' });
  await expect(ops.getByRole('heading', { name: 'shop, version 3' })).toBeVisible();
  await expect(ops.getByRole('region', { name: 'Delivery' })).toContainText('On every node');
  expect(await order()).toBe(200);

  await ops.getByRole('link', { name: 'Versions' }).click();
  await expect(ops.getByRole('row')).toHaveText([
    /State/,
    /Version 3.*Roll back to version 1: It hit real customers.*Live/,
    /Version 2.*Superseded.*Alice.*Bob/,
    /Version 1/,
  ]);
  await inspect(ops, 'history');

  await ops.getByRole('link', { name: 'Audit log' }).click();
  await expect(ops.getByRole('row', { name: /Rolled back/ })).toContainText('It hit real customers');
  await inspect(ops, 'audit');
  await ops
    .getByRole('row', { name: /Rolled back/ })
    .getByRole('button')
    .click();
  await expect(ops.getByRole('dialog').getByRole('insertion').first()).toBeVisible();
  await inspect(ops, 'audit-change');
});

test('a reviewer reads a change by meaning and line by line, and rejects it', async ({ tenant, signIn }) => {
  const legacy = { name: 'exports', match: { path: '/shop/exports' }, by: 'ip', limit: '10/day' };
  const ceiling = { name: 'ceiling', by: 'all', limit: '2000/s' };
  await tenant.publish('shop', [orders('60/min'), search('10/s'), legacy]);
  await tenant.propose(
    'shop',
    [orders('30/min'), search('20/s'), ceiling],
    'Protect checkout before the sale',
  );
  const page = await signIn('ops', 'Bob');

  await page.goto(tenant.url('services/shop/versions/2'));
  await page.getByLabel('New comment').fill('Does anybody still use the exports?');
  await press(page, 'Add comment');
  await expect(page.getByText('Bob commented')).toBeVisible();
  await expect(page.getByLabel('New comment')).toBeEmpty();
  const changes = page.getByRole('region', { name: 'Changes from version 1' });
  await expect(changes.getByRole('img', { name: 'changed' })).toHaveCount(2);
  await expect(changes).toContainText('exports: removed');
  await inspect(page, 'review');

  await changes.getByText('Raw').click();
  await expect(changes.getByRole('deletion').first()).toHaveText('- limit: 60/min');
  await page.reload();
  await expect(changes.getByRole('insertion').first()).toHaveText('+ limit: 30/min');
  await inspect(page, 'review-raw');

  await confirm(page, 'Reject');
  await expect(page.getByText('Rejected by Bob')).toBeVisible();

  await page.goto(tenant.url('services/shop/compare'));
  await page.getByLabel('From version').fill('2');
  await expect(page.getByText('create-order: 30 → 60 a minute')).toBeVisible();
  await inspect(page, 'compare');
});

test('a proposal whose base has moved is redone on the live version', async ({ tenant, signIn }) => {
  await tenant.publish('shop', [orders('60/min'), search('10/s')]);
  await tenant.propose('shop', [orders('90/min'), search('10/s')]);
  await tenant.publish('shop', [orders('60/min'), search('20/s')]);
  const page = await signIn('owner');

  await page.goto(tenant.url('services/shop/versions/2'));
  await expect(page.getByText('The service has changed since this was written')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Publish' })).toHaveCount(0);
  await confirm(page, 'Redo on the live version');
  await expect(page.getByRole('region', { name: 'Changes from version 3' }).getByRole('listitem')).toHaveText(
    [/^create-order: 60 → 90 a minute/],
  );
});

test('a redo that conflicts is refused, and revising takes back nothing unseen', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [orders('60/min'), search('10/s')]);
  await tenant.propose('shop', [orders('90/min'), search('10/s')]);
  await tenant.publish('shop', [orders('30/min'), search('20/s')]);
  const page = await signIn('owner');

  await page.goto(tenant.url('services/shop/versions/2'));
  await press(page, 'Redo on the live version');
  await submit(page);
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('create-order');
  await press(page, 'Cancel');

  await page.getByRole('link', { name: 'Revise' }).click();
  await expect(page.getByRole('button', { name: 'Bring its changes in' })).toBeDisabled();
  await expect(page.getByRole('button', { name: 'Propose…' })).toBeDisabled();
  await page.getByRole('textbox', { name: 'Limit', exact: true }).first().fill('60/min');
  await press(page, 'Bring its changes in');
  await proposeLimit(page, '90/min', 'Again');
  await expect(page.getByRole('region', { name: 'Changes from version 3' }).getByRole('listitem')).toHaveText(
    [/^create-order: 30 → 90 a minute/],
  );
});

test('an audit entry shows all of a long change', async ({ tenant, signIn }) => {
  const items = Array.from({ length: 25 }, (_, index) => ({ caller: `user:u${10 + index}`, plan: 'pro' }));
  await tenant.api.must('PUT', `/tenants/${tenant.name}/callers`, { items });
  const page = await signIn('viewer');
  // The year is one that the field passes through as it is typed.
  await page.goto(tenant.url('audit?action=callers&since=0020-01-31'));
  await press(page, 'Before and after');
  await expect(page.getByRole('dialog').getByRole('insertion').filter({ hasText: 'user:u' })).toHaveCount(25);
});

test('markup and formulas stay text, in pages and in the export', async ({ tenant, signIn }) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  await tenant.propose('shop', [orders('60/min')], markup);
  const page = await signIn('ops', '=1+1 <i>Bob</i>');

  await page.goto(tenant.url('services/shop/versions/1'));
  await confirm(page, 'Approve', { Comment: markup });
  await expect(page.getByText(markup, { exact: true })).toHaveCount(2);
  await expect(page.getByText('Approved by =1+1 <i>Bob</i>')).toBeVisible();
  await expect(page.locator('main').locator('img, b, i')).toHaveCount(0);

  await page.goto(tenant.url('audit'));
  await page.getByLabel('What').selectOption('Versions');
  await page.getByLabel('Who', { exact: true }).fill('=1+1 <i>Bob</i>');
  await expect(page.getByRole('row')).toHaveCount(2);
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export CSV' }).click();
  const rows = (await readFile(await (await download).path(), 'utf8')).trim().split('\n');
  expect(rows).toEqual([expect.anything(), expect.stringContaining("'=1+1 <i>Bob</i>")]);
});
