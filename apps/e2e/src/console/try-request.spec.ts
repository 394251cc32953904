import { expect, test } from './test/fixtures';
import { inspect } from './test/screens';

test('Try a request states the limits that the proxy enforces', async ({ tenant, weir, signIn }) => {
  const T = `/tenants/${tenant.name}`;
  const overrides = [{ plans: ['pro'], limit: '50/day' }];
  await tenant.publish('shop', [{ name: 'keys', by: 'apiKey', limit: '1/day', overrides }]);
  await tenant.publish('mail', [{ name: 'senders', by: 'ip', limit: '7/day' }]);
  const total = {
    service: 'total',
    appliesTo: ['shop'],
    rules: [{ name: 'day', by: 'account', limit: '2/day' }],
  };
  await tenant.api.must('PUT', `${T}/callers`, {
    items: [{ caller: 'apiKey:paid', account: 'acme', plan: 'pro' }],
  });
  await tenant.api.must('POST', `${T}/blocks`, {
    caller: 'apiKey:stolen',
    reason: 'Leaked',
    until: '2999-01-01T00:00:00Z',
  });
  await weir.runs(`${tenant.name}/total`, await tenant.api.publish(total, tenant.name));

  const page = await signIn('owner');
  await page.goto(tenant.url('services/shop/edit'));
  const panel = page.getByRole('region', { name: 'Try a request' });
  await panel.getByText('Who sends it').click();
  const headers = panel.getByRole('textbox', { name: 'Request headers' });

  await headers.fill('X-Api-Key: stolen');
  await expect(panel).toContainText('This caller is blocked');
  await expect.poll(() => tenant.proxied('/shop', { 'x-api-key': 'stolen' })).toBe(403);

  await headers.fill('X-Api-Key: paid');
  await expect(panel).toContainText(/50 a day for apiKey:sha256:.*by override 1/);
  await expect(panel).toContainText(/day \(from total\).*2 a day for account:acme/);
  await panel.scrollIntoViewIfNeeded();
  await inspect(page, 'try-request');
  const paid = () => tenant.proxied('/shop', { 'x-api-key': 'paid' });
  expect([await paid(), await paid(), await paid()]).toEqual([200, 200, 429]);

  await panel.getByRole('textbox', { name: 'Request URL' }).fill('/mail/send');
  await expect(panel).toContainText('The proxy gives this request to the service mail.');
  await expect(panel).toContainText('7 a day for ip:127.0.0.1');
  await expect(panel).not.toContainText('50 a day');
});
