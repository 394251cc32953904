import { checkDocument, checkStoredDocument, parseDraft, parseQuotaFile } from '..';
import { rule } from '../test/documents';

const times = (count, entry, separator = ',') =>
  Array.from({ length: count }, (_, n) => (typeof entry === 'string' ? entry : entry(n))).join(separator);
const withRule = (fields) => `service: shop\nrules:\n- { name: a, by: apiKey, limit: 1/s, ${fields} }`;
const aliased = (overrides) =>
  `service: shop\nrules: [&r { name: a, by: ip, limit: 1/s, overrides: [${overrides}] },${times(4999, '*r')}]`;

test.each([
  ['an aliased rule with empty overrides', () => aliased(times(200, '{}')), 'aliases expand'],
  ['an aliased rule with valid overrides', () => aliased(times(20, '{ limit: 2/s }')), 'aliases expand'],
  [
    'merges of a large mapping',
    () => `a: &a {${times(999, (n) => `k${n}`)}}\nb: [${times(999, '{ <<: *a }')}]`,
    'aliases expand',
  ],
  [
    'nested merges',
    () => `${'{ <<: '.repeat(90)}{${times(5000, (n) => `k${n}`)}}${'}'.repeat(90)}`,
    'aliases expand',
  ],
  ['2 MB of short entries', () => `service: shop\nexempt: [${times(1e6, 'x')}]`, 'over 150,000 values'],
  ['one value too many', () => `service: shop\nexempt: [${times(149_998, 'x')}]`, 'over 150,000 values'],
  ['too many documents', () => times(5001, 'a: 1', '\n---\n'), 'over 5,000 documents'],
  [
    'more keys than fit as fingerprints',
    () => withRule(`overrides: [{ limit: 2/s, callers: [${times(30_000, 'k')}] }]`),
    '2 MB',
  ],
  ['a short form of too many lines', () => times(25_001, '/a; ip; 1/s', '\n'), '25,000 limits', 'a.rules'],
  [
    'a short form of too many rules',
    () => times(5001, (n) => `/${n}; ip; 1/s`, '\n'),
    '5,001 rules',
    'a.rules',
  ],
])('%s: one problem names the limit', (_case, text, message, name = '') => {
  expect(parseQuotaFile(text(), name).problems).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
});

test.each([
  ['bad entries', `service: shop\nexempt: [${times(9000, 'x')}]`],
  ['bad entries of nested lists', aliased(times(20, '{}'))],
  ['unknown fields', withRule(times(9000, (n) => `k${n}: 1`))],
  ['bad headers', withRule(`match: { headers: { ${times(9000, (n) => `a ${n}: 1`)} } }`)],
  ['duplicate fields', times(9000, 'a: 1', '\n')],
  ['tabs', `a:\n${times(9000, '\t- b', '\n')}`],
  ['bad documents', times(4000, 'a: 1', '\n---\n')],
  ['contradictions', withRule(`overrides: [{ limit: [${times(9000, '1/s')}] }]`)],
  ['bad lines of the short form', times(9000, 'x', '\n'), 'a.rules'],
])('of thousands of %s, a thousand are listed', (_case, text, name = '') => {
  const { problems } = parseQuotaFile(text, name);
  expect(problems).toHaveLength(1001);
  expect(problems[1000].message).toContain('more problems');
});

test('the editor gets no data from a file that is too large', () => {
  expect(parseDraft(aliased(times(200, '{}')))).toMatchObject({ data: undefined, problems: [{ line: 2 }] });
});

test('5,000 rules may share their fields through a merge', () => {
  const rules = times(4999, (n) => `- { <<: *r, name: r${n}, match: { path: /r${n} } }`, '\n');
  const first = '- &r { name: a, by: [ip], limit: [1/s, 9/min], overrides: [{ plans: [pro], limit: 9/s }] }';
  expect(parseQuotaFile(`service: shop\nrules:\n${first}\n${rules}`).documents[0].rules).toHaveLength(5000);
});

test('a stored document opens whatever its number of values', () => {
  const overrides = [{ callers: Array(150_000).fill('a'), limit: '1/s' }];
  const stored = { service: 'shop', rules: [rule({ by: 'user', overrides })] };
  expect(checkDocument(stored).problems[0].message).toContain('over 150,000 values');
  expect(checkStoredDocument(stored).document.rules[0].overrides[0].callers).toHaveLength(150_000);
});
