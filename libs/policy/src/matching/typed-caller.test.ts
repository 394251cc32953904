import { checkDocument } from '../document/check';
import { formatCaller } from './caller-names';
import { fingerprint } from './secrets';
import { readCaller } from './typed-caller';

const whole = fingerprint('k1');
const start = whole.slice(0, 'sha256:'.length + 8);
const combined = (...parts) => JSON.stringify(parts);

test.each([
  [' User : alice ', 'user:alice'],
  ['user:a + b', 'user:a + b'],
  ['api_key:k1', `apiKey:${whole}`],
  [`apiKey:${whole.toUpperCase()}`, `apiKey:${whole}`],
  [`apiKey:apiKey:${whole}`, `apiKey:${whole}`],
  [whole, `apiKey:${whole}`],
  ['203.0.113.9', 'ip:203.0.113.9'],
  ['203.0.113.9/24', 'ip:203.0.113.0/24'],
  ['2001:db8::1', 'ip:2001:db8::/64'],
  ['[2001:db8::1]:443', 'ip:2001:db8::/64'],
  ['ALL', 'all'],
  ['header:X-Token=k1', `header:x-token=${whole}`],
  [`header:x-client=${whole}`, `header:x-client=${whole}`],
  [`param:link=${whole}`, `param:link=${whole}`],
  ['user:alice + param:shop=a', combined('user:alice', 'param:shop=a')],
  [combined('apiKey:k1', 'param:shop=a + all'), combined(`apiKey:${whole}`, 'param:shop=a + all')],
])('%s is read as %s, and so is that', (typed, name) => {
  expect([readCaller(typed), readCaller(name)]).toEqual(Array(2).fill({ name, isShortened: false }));
});

test.each([
  [formatCaller(`apiKey:${whole}`), `apiKey:${start}…`],
  [`apiKey:${start}...`, `apiKey:${start}…`],
  [start.toUpperCase(), `apiKey:${start}…`],
  ['user:#0123abcd…', 'user:#0123abcd…'],
  [formatCaller(combined('user:a', `param:link=${whole}`)), combined('user:a', `param:link=${start}…`)],
])('%s is a shortened name, and is not hashed again', (typed, name) => {
  expect(readCaller(typed)).toEqual({ name, isShortened: true });
});

test.each([
  ['a-secret', {}, 'must be one of'],
  ['[]', {}, 'must be one of'],
  ['apiKey:apiKey:', {}, 'must be one of'],
  ['ip:a-secret', {}, 'must be an address'],
  ['apiKey:sha256:a-secret', {}, 'the 64 digits'],
  [`apiKey:${whole}0`, {}, 'the 64 digits'],
  ['203.0.113.9', { kinds: ['user', 'account'] }, 'must be one of user:ID, account:ID'],
  ['user:a + user:b', { kinds: ['user'] }, 'must be one of user:ID'],
])('%s is refused, unquoted', (typed, options, text) => {
  const { problem } = readCaller(typed, options);
  expect(problem).toContain(text);
  expect(problem).not.toContain('a-secret');
});

describe("an override's callers", () => {
  const check = (by, ...callers) =>
    checkDocument({
      service: 'shop',
      rules: [{ name: 'one', by, limit: '1/s', overrides: [{ callers, limit: '2/s' }] }],
    });
  const aboutCallers = (remarks) => remarks.filter(({ path }) => path.includes('callers'));

  test('take a key as lists show it', () => {
    const { document, warnings } = check('apiKey', `apiKey:${whole}`, 'apiKey:k1', 'k1');
    expect(document.rules[0].overrides[0].callers).toEqual([whole, whole, whole]);
    expect(aboutCallers(warnings)).toEqual([]);
  });

  test('refuse a shortened one', () => {
    expect(check('apiKey', `apiKey:${start}…`).problems).toMatchObject([
      { message: expect.stringContaining('not a whole fingerprint') },
    ]);
  });

  test.each([
    ['apiKey', 'ip:203.0.113.9', 'counts by apiKey'],
    ['apiKey', '203.0.113.9', 'counts by apiKey'],
    ['account', whole, 'counts by account'],
    ['account', 'user:alice', 'counts by account'],
    ['user', 'user:alice', 'without "user:"'],
  ])('by %s warn that %s fits nobody', (by, caller, text) => {
    expect(aboutCallers(check(by, caller).warnings)).toMatchObject([
      { path: 'rules[0].overrides[0].callers[0]', message: expect.stringContaining(text) },
    ]);
  });
});
