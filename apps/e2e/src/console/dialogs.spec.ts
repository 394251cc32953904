// Dialogs while other people, and failures, get in between.
import { csrfHeader } from '@weir/contracts';
import { expect, PASSWORD, test } from './test/fixtures';
import { confirm, inspect, press, submit } from './test/screens';

const rule = (limit) => ({ name: 'all', by: 'ip', limit, overrides: [{ plans: ['pro'], limit: '900/s' }] });

test('a rollback whose answer is lost stays the rollback that was shown, and is not made twice', async ({
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [rule('60/min')]);
  await tenant.publish('shop', [rule('1/min')]);
  const page = await signIn('ops');
  const dialog = page.getByRole('dialog');
  let loseAnswer;
  const lost = new Promise((resolve) => (loseAnswer = resolve));
  await page.route(
    '**/rollback',
    async (route) => {
      await route.fetch();
      await lost;
      await route.abort();
    },
    { times: 1 },
  );

  await page.goto(tenant.url('services/shop/versions/2'));
  await press(page, 'Roll back to version 1');
  await dialog.locator('[type=submit]').dblclick();
  await expect(dialog.getByRole('button', { name: 'Cancel' })).toBeDisabled();
  await page.keyboard.press('Escape');
  loseAnswer();
  await expect(dialog.getByRole('alert')).toContainText('may have been made');
  await expect(page.getByText('Superseded')).toBeVisible();
  await expect(dialog).toContainText(/Roll back to version 1\?.*1 → 60 a minute/);
  await submit(page);
  await expect(dialog.getByRole('alert')).toContainText('Version 3 has gone live meanwhile');
  await inspect(page, 'rollback-refused');

  await page.goto(tenant.url('services/shop'));
  await press(page, 'Retire');
  expect(await tenant.publish('shop', [rule('30/min')])).toBe(4);
  await submit(page);
  await expect(dialog.getByRole('alert')).toContainText('Version 4 has gone live meanwhile');
});

test('an edit leaves what billing changed meanwhile, and slips get a hint or a question', async ({
  tenant,
  signIn,
}) => {
  const callers = `/tenants/${tenant.name}/callers`;
  const setPlan = (plan) => tenant.api.must('PUT', callers, { items: [{ caller: 'user:ann', plan }] });
  const stored = async () => (await tenant.api.must('GET', callers)).items;
  await tenant.publish('shop', [rule('60/min')]);
  await setPlan('free');
  const page = await signIn('billing');
  const dialog = page.getByRole('dialog');

  await page.goto(tenant.url('customers'));
  await press(page, 'Edit');
  await setPlan('pro');
  await submit(page, { Plan: 'proo', Ends: new Date().toISOString().slice(0, 10) });
  await expect(dialog.getByLabel('Ends')).toHaveAccessibleDescription(/Has passed/);
  await expect(dialog.getByRole('status')).toContainText('Did you mean "pro"?');
  await inspect(page, 'record-dialog');
  await submit(page, { Plan: 'free', Ends: '', Account: 'acme' });
  await expect(page.getByText('The record is saved.')).toBeVisible();

  await press(page, 'Import CSV');
  await page.locator('input[type=file]').setInputFiles({
    name: 'ends.csv',
    mimeType: 'text/csv',
    buffer: Buffer.from('Caller,Ends\nuser:ann,2020-01-31\n'),
  });
  await press(page, 'Import 1 record');
  await expect(dialog.getByRole('alert')).toContainText('The end has passed in 1 row');
  expect(await stored()).toMatchObject([{ plan: 'pro', account: 'acme', until: null }]);
  await press(page, 'Import 1 record anyway');
  await expect.poll(stored).toEqual([]);
});

test('a block is called done only once the nodes have it, and an unblock names what still covers', async ({
  weir,
  tenant,
  signIn,
}) => {
  await tenant.publish('shop', [rule('60/min')]);
  await tenant.api.must('POST', `/tenants/${tenant.name}/blocks`, {
    caller: 'ip:127.0.0.0/24',
    reason: 'Scraping',
    until: '2999-01-01',
  });
  const page = await signIn('ops');
  await page.goto(tenant.url('blocks'));

  await press(page, 'Block a caller');
  await submit(page, { Caller: 'ip:127.0.0.0/24', Reason: 'Again' });
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('shortens a block');
  await inspect(page, 'block-question');
  await press(page, 'Cancel');
  await expect(page.getByRole('dialog')).toBeHidden();

  weir.redis.freeze();
  try {
    await confirm(page, 'Block a caller', { Caller: 'ip:127.0.0.1', Reason: 'Abuse' });
    await expect(page.getByText('Saved, but not yet in force')).toBeVisible();
    await expect(page.getByText('The caller is blocked.')).toBeHidden();
    await inspect(page, 'not-in-force');
  } finally {
    weir.redis.thaw();
  }
  await expect(page.getByText('The caller is blocked.')).toBeVisible();

  await page.getByRole('row', { name: /Abuse/ }).getByRole('button', { name: 'Unblock' }).click();
  await expect(page.getByRole('dialog')).toContainText(/stays blocked.*127\.0\.0\.0\/24 covers it/);
  await inspect(page, 'unblock-covered');
});

test('reviews that wait in another tenant show', async ({ tenant, signIn }) => {
  const page = await signIn('ops');
  const other = `${tenant.name}-eu`;
  const hosts = [`eu.${tenant.host}`];
  await tenant.api.must('POST', '/tenants', { name: other, hosts });
  const config = { service: 'maps', hosts, rules: [rule('1/s')] };
  await tenant.api.must('POST', `/tenants/${other}/services/maps/versions`, { config });
  const { link } = await tenant.api.must<{ link: string }>('POST', `/tenants/${other}/invitations`, {
    email: `ops@${tenant.host}`,
    role: 'ops',
  });
  await page.request.post(new URL('/api/v1/links/accept', tenant.url()).href, {
    headers: { [csrfHeader]: '1' },
    data: { secret: link.split('#')[1], password: PASSWORD },
  });

  await page.goto(tenant.url('blocks'));
  await page.getByRole('link', { name: 'Reviews 1' }).click();
  await page.getByRole('link', { name: `${other}/maps, version 1` }).click();
  await confirm(page, 'Approve');
  await confirm(page, 'Reject');
  await expect(page.getByText('This withdraws the approval by The ops.')).toBeVisible();
});
