// What happens while an answer is still on its way.
import type { Page } from '@playwright/test';
import { expect, test } from './test/fixtures';
import { press, submit } from './test/screens';

/** Holds back the answer to the next such request, until the function that it gives is called. */
async function holdAnswer(page: Page, method: string, url: RegExp): Promise<() => void> {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(url, async (route) => {
    if (route.request().method() === method) await released;
    await route.continue();
  });
  return release;
}

async function tryToDismiss(page: Page): Promise<void> {
  await expect(page.getByRole('button', { name: 'Cancel' })).toBeDisabled();
  await expect(page.getByRole('button', { name: 'Close' })).toBeDisabled();
  await page.keyboard.press('Escape');
}

test('a token that is being made is shown, and none is revoked unseen', async ({ tenant, signIn }) => {
  const [admin, leaver] = [await signIn('admin'), await signIn('admin', 'Leaver')];
  const dialog = admin.getByRole('dialog');
  const remove = admin.getByRole('row', { name: /Leaver/ }).getByRole('button', { name: 'Remove' });
  await admin.goto(tenant.url('members'));
  const emptyList = admin.waitForResponse(/tokens\?/);
  await remove.click();
  await emptyList;
  await press(admin, 'Cancel');

  await leaver.goto(tenant.url('tokens'));
  const answer = await holdAnswer(leaver, 'POST', /v1\/tokens$/);
  await press(leaver, 'New token');
  await submit(leaver, { Name: 'deploy' });
  await tryToDismiss(leaver);
  answer();
  const token = tenant.api.as(await leaver.getByRole('dialog').locator('pre').innerText());

  const list = await holdAnswer(admin, 'GET', /tokens\?/);
  await remove.click();
  await submit(admin);
  await expect(dialog.getByRole('alert')).toContainText('Nothing was changed');
  expect((await token.call('GET', '/me')).status).toBe(200);
  list();
  await expect(dialog.getByRole('listitem')).toContainText('deploy');
  await submit(admin);
  await expect(remove).toBeHidden();
  expect((await token.call('GET', '/me')).status).toBe(401);
});

test('a reload asks before it loses a draft, and a proposal keeps its dialog until it fails', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [{ name: 'all', by: 'apiKey', limit: '1/s' }]);
  const page = await signIn('owner');
  await page.goto(tenant.url('services/shop/edit?view=yaml'));
  const yaml = page.getByRole('textbox', { name: 'Quota document as YAML' });
  const typed = (by) =>
    `service: shop\nrules:\n  - { name: all, by: ${by}, limit: 2/s, overrides: [{ callers: [banana], limit: 9/s }] }`;
  await yaml.click();
  await yaml.fill(typed('apiKy'));
  await expect(page.getByText('would not survive a reload')).toBeVisible();
  const asked = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await asked).type()).toBe('beforeunload');
  await (await asked).dismiss();
  await expect(yaml).toContainText('banana');

  await yaml.fill(typed('apiKey'));
  const answer = await holdAnswer(page, 'POST', /shop\/versions$/);
  await press(page, 'Propose…');
  await submit(page, { Message: 'x'.repeat(20_000) });
  await tryToDismiss(page);
  answer();
  await expect(page.getByLabel('Message')).toHaveAttribute('aria-invalid', 'true');
});
