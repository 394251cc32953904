import { carryComments, concealComments, fingerprint, mergeComments, parseQuotaFile } from '..';
import { readComments, sameComments, toYaml } from '..';
import { parsed, rule, serviceWith } from '../test/documents';

const commented = `# Owned by the shop team
#
#   ask in chat

service: shop # the public API
hosts: # both regions
  # Europe
  - eu.example.com
  - us.example.com # since May
# Cheapest first
rules:
  # Scrapers
  - name: search # "#1" by traffic
    match:
      # not /v2
      path: /search
    by: [user] # signed in
    limit: 10/s
    overrides:
      # Partners
      - callers: [alice] # Acme
        limit: 99/s
      - plans: [pro]
        limit: 50/s # see pricing
  - name: orders
    by: ip
    limit: 1/s

# - name: old
#   limit: 2/s
`;

const read = (text) => ({ document: parsed(text), comments: readComments(text)[0] ?? [] });
function exported(text) {
  const { document, comments } = read(text);
  return toYaml(document, concealComments(comments, document));
}

test.each([
  ['LF', commented],
  ['CRLF and a BOM', `\uFEFF${commented.replaceAll('\n', '\r\n')}`],
])('comments come back where they were written: %s', (_name, text) => {
  expect(exported(text)).toBe(commented);
});

test('comments of any layout are kept, and a second round changes nothing', () => {
  const text = `#a\n---\n$schema: x #b\nservice: shop\nhosts: a.example #c\nrules: [ #d
  { name: r, by: ip, limit: 1/s, match: { path: "/x" } }, #e
  #f
  { name: s, by: ip, #g
    limit: [1/s, 2/min] } ] #h\n`;
  const once = exported(text);
  expect(once.match(/#\w/g).sort().join('')).toBe('#a#b#c#d#e#f#g#h');
  expect(parsed(once)).toEqual(parsed(text));
  expect(exported(once)).toBe(once);
});

test("each document of a file has its own comments, and JSON and a value's # have none", () => {
  const text =
    '# one\nservice: a\n# end of one\n---\n# two\nservice: b\nrules: [{name: r, by: ip, limit: 1/s, unit: "x #y"}]';
  expect(parseQuotaFile(text).problems).toEqual([]);
  expect(readComments(text).map((list) => list.map((comment) => comment.text))).toEqual([
    [' one', ' end of one'],
    [' two'],
  ]);
  expect(readComments('{"service": "a"}')).toBeUndefined();
});

test('a comment cannot become data, whatever is sent', () => {
  const document = serviceWith([rule()]);
  const text = 'x\nservice: other\rhosts: [a]\u2028b\0\x1b';
  const paths = [[], ['rules'], ['rules', 0], ['rules', 0, 'by'], ['rules', 7], ['__proto__', 'x']];
  const sent = paths.flatMap((path) =>
    ['before', 'inline', 'end'].map((position) => ({ path, position, text })),
  );
  const comments = concealComments(sent, document);
  expect(parsed(toYaml(document, comments))).toEqual(document);
  expect(sameComments(concealComments(comments, document), comments)).toBe(true);
});

test('comments follow a rename, a move and an edit, and go with what is removed', () => {
  const before = read(commented);
  const [search, orders] = before.document.rules;
  const renamed = { ...before.document, rules: [{ ...search, name: 'find' }, orders] };
  const moved = { ...renamed, rules: [orders, { ...renamed.rules[0], overrides: [search.overrides[1]] }] };
  const comments = carryComments({ document: renamed, comments: carryComments(before, renamed) }, moved);
  const text = toYaml(moved, comments);
  expect(text).toContain('# Scrapers\n  - name: find # "#1" by traffic');
  expect(text).toContain('limit: 50/s # see pricing');
  expect(text).not.toMatch(/Acme|Partners/);
});

test('a merge keeps the comments that either side wrote, and drops those that either removed', () => {
  const proposed = read(
    commented.replace('# Acme', '# Acme Inc').replace('# Scrapers', '# Bots').replace('# not /v2', ''),
  );
  const live = read(commented.replace('# Scrapers', '# Crawlers').replace('by: ip', 'by: ip # no login'));
  const text = toYaml(live.document, mergeComments(read(commented), proposed, live, live.document));
  for (const kept of ['# Acme Inc', '# Crawlers\n  # Bots', 'by: ip # no login', '# see pricing'])
    expect(text).toContain(kept);
  expect(text).not.toMatch(/Scrapers|not \/v2/);
});

describe('keys in comments', () => {
  const withKey = (key) =>
    serviceWith([rule({ by: 'apiKey', overrides: [{ callers: [key], limit: '1/s' }] })]);
  const conceal = (text) =>
    concealComments([{ path: [], position: 'before', text }], withKey('banana'), withKey('cherry'))[0].text;

  test.each([
    ['Acme has KEY, since May', 'banana'],
    ['it was KEY.', 'cherry'],
    ['was KEY', 'sk_live_0'],
    ['rotate "KEY" soon', 'k-8f3a91c2'],
    ['(KEY)', '3f2b8c1e-9d4a-4b7e-8c21-5a6f0e9d7b13'],
    ['KEY', 'dGhp/cyBp+cyBhIGtleQ9z/ab=='],
    ['Bearer KEY', 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln'],
    ['old key: KEY', 'letmein'],
    ['apiKey:KEY', 'letmein'],
    ['try https://api.example.com/x?api_key=KEY&page=2', 'letmein'],
    ['https://admin:KEY@example.com', 'letmein'],
    [' - { callers: [KEY, KEY], limit: 9/s }', 'letmein'],
    [' - callers:\n    - KEY\n   limit: 9/s', 'letmein'],
  ])('%j is kept with a fingerprint for %s', (text, key) => {
    const concealed = conceal(text.replaceAll('KEY', key));
    expect(concealed).toBe(text.replaceAll('KEY', fingerprint(key)));
    expect(conceal(concealed)).toBe(concealed);
  });

  test.each([
    'IMPORTANT: raised from 100/5min to 1000/15minutes on 2030-01-31T09:00:00Z (OPS-12345, #4711)',
    'See https://wiki.example.com/teams/shop/rate-limits and ask alice@example.com',
    'The key: rotated yearly, read from x-api-key. Internationalization, Überlastungsschutz, pathPrefix',
    'callers: [203.0.113.0/24, 2001:db8::1] on GitHub, /v1/users/{id}, 10,000,000 a month',
  ])('%j stays as typed', (text) => expect(conceal(text)).toBe(text));
});
