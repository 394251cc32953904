import { planHints } from './record-checks';

it('hints once at each plan that no rule names, whatever its letter case', () => {
  const records = ['PRO', 'enterprize', 'enterprize', 'x', null].map((plan) => ({ plan }));
  expect(planHints(records, ['enterprise', 'pro'])).toEqual([
    expect.stringMatching(/"enterprize".*Did you mean "enterprise"\?/),
    expect.stringMatching(/"x".*enterprise, pro/),
  ]);
  expect(planHints(records, [])).toEqual([]);
});
