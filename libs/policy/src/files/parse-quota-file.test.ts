import { parseDraft, parseQuotaFile, resolveDocument, sameDocument, toYaml } from '..';
import { parsed, rule, serviceWith, shopYaml } from '../test/documents';

const messagesOf = (content, name?) => parseQuotaFile(content, name).problems.map(({ message }) => message);
const shop = parsed(shopYaml);

test.each([
  ['CRLF', shopYaml.replaceAll('\n', '\r\n')],
  ['CR', shopYaml.replaceAll('\n', '\r')],
  ['a byte-order mark', Buffer.from(`\uFEFF${shopYaml}`)],
  ['UTF-16LE', Buffer.from(`\uFEFF${shopYaml}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${shopYaml}`, 'utf16le').swap16()],
  ['blank lines and trailing spaces', shopYaml.replaceAll('\n', '  \n\n')],
  ['empty documents around it', `---\n---\n${shopYaml}---\n# end\n`],
  ['JSON indented with tabs', JSON.stringify({ $schema: './weir.json', ...shop }, null, '\t')],
  ['a bracket closed below its field', shopYaml.replace('[api.example.com]', '[\n  api.example.com,\n]')],
  ['tabs between entries', shopYaml.replaceAll(', ', ',\t').replaceAll(': ', ': \t').replaceAll(' }', '\t}')],
  ['a JSON array', JSON.stringify([shop])],
  ['its own YAML', toYaml(shop)],
  [
    'another letter case',
    shopYaml.replace('GET', 'get').replace('by: ip', 'by: IP').replace('token-bucket', 'Token_Bucket'),
  ],
])('a file with %s reads like a clean one', (_case, content) => {
  expect(parseQuotaFile(content)).toMatchObject({ documents: [shop], problems: [] });
});

describe('below a bracket that is closed under its field', () => {
  const withHeader = (value) =>
    `service: shop\nhosts: [\n  a.test,\n]\nrules:\n  - name: a\n    by: ip\n    limit: 1/s\n    match:\n      attributes:\n        x: ${value}\n`;

  test.each([
    ['"a,\tb"', 'a,\tb'],
    ["'a\t#b'", 'a\t#b'],
    ['|-\n          {\n          }', '{\n}'],
  ])('%j keeps its white space', (typed, value) => {
    expect(parseDraft(withHeader(typed)).data).toMatchObject({
      rules: [{ match: { attributes: { x: value } } }],
    });
  });

  test('a stray bracket is refused, not taken into the value above it', () => {
    expect(parseQuotaFile(withHeader('a\n        }')).problems).toMatchObject([{ line: 12, column: 9 }]);
  });
});

test('a legacy encoding is refused only where it would change a value', () => {
  expect(parseQuotaFile(Buffer.from(shopYaml, 'latin1')).problems).toMatchObject([
    { line: 21, message: expect.stringContaining('Save the file as UTF-8') },
  ]);
  expect(parsed(Buffer.from('# café\nservice: shop', 'latin1')).service).toBe('shop');
});

test('callers stay as typed, whatever YAML would make of them', () => {
  const callers = ['007', '12345678901234567890', '1e5', '0x1F', '1.10', '42', 'True', 'no', '2030-01-01'];
  const document = parsed(shopYaml.replace('alice, josé', callers.join(', ')));
  expect(document.rules[1].overrides[0].callers).toEqual(callers);
  expect(parsed(toYaml(document))).toEqual(document);
});

test('a problem in a later document has its line in the file', () => {
  expect(
    parseQuotaFile('service: a\n---\nservice: b\nrules:\n  - name: x\n    by: ip\n    limit: 5').problems,
  ).toMatchObject([{ path: 'rules[0].limit', line: 7, column: 5 }]);
});

test('anchors and merges work', () => {
  const merged = parsed(
    'service: shop\nrules:\n  - &first { name: a, by: ip, limit: 60/min }\n  - { name: b, <<: *first }',
  );
  expect(merged).toEqual(serviceWith([rule({ name: 'a' }), rule({ name: 'b' })]));
});

test('files that would exhaust a reader are refused', () => {
  const levels = Array.from(
    { length: 30 },
    (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`,
  );
  expect(messagesOf(['a0: &a0 x', ...levels].join('\n'))).toEqual([
    expect.stringContaining('aliases expand'),
  ]);
  expect(messagesOf('a: &a [*a]')).toEqual([expect.stringContaining('No &anchor')]);
  expect(messagesOf('['.repeat(20_000) + ']'.repeat(20_000))).toEqual([expect.stringContaining('nested')]);
  expect(messagesOf(`# ${'é'.repeat(1_100_000)}`)).toEqual([expect.stringContaining('2 MB')]);
});

describe('too many rules', () => {
  const entries = (count) => Array.from({ length: count }, (_, n) => `{ name: r${n}, by: ip, limit: 1/s }`);
  const block = (count, indent = '  ') =>
    entries(count)
      .map((entry) => `${indent}- ${entry}\n`)
      .join('');

  test.each([
    ['YAML', `service: shop\nrules:\n${block(5001)}`, 2],
    ['YAML at the margin', `service: shop\n\nrules: # all\n\n${block(5001, '')}hosts:\n- a.example\n`, 3],
    ['JSON', JSON.stringify([{ service: 'shop', rules: Array(5001).fill({}) }]), 1],
    ['a flow list', `service: shop\nrules: [${entries(5001).join()}]`, 2],
  ])('are refused in %s', (_layout, text, line) => {
    expect(parseQuotaFile(text).problems).toMatchObject([
      { path: 'rules', line, message: expect.stringContaining('Has 5,001 rules') },
    ]);
  });

  test("are not seen in a rule's own lists, another field or the next document", () => {
    const lists = `  - name: lists\n    by:\n${'      - ip\n'.repeat(5001)}    limit: 1/s\n`;
    const exempt = `exempt:\n${'  - 192.0.2.1\n'.repeat(5001)}`;
    const text = `service: a\nrules:\n${lists}${exempt}---\nservice: b\nrules:\n${block(1, '')}---\n- service: c`;
    expect(messagesOf(text)).toEqual([]);
  });
});

test('documents are the same when they mean the same', () => {
  const plain = serviceWith([rule()]);
  expect(sameDocument(plain, serviceWith([rule({ limit: ['60 per minute'], cost: 1 })]))).toBe(true);
  expect(sameDocument(plain, serviceWith([rule({ limit: '1/s' })]))).toBe(false);
});

describe('the short form', () => {
  const lines = [
    '/v1/users/*; api_key; 10 r/s; http://127.0.0.1:9000',
    'post /v1/orders ; User_ID:X-User ; 1,000 per day ; http://127.0.0.1:9001 # billing',
  ];

  test('gives a service named after its file', () => {
    expect(
      resolveDocument(parsed(`# quotas\r\n\r\n${lines.join('\r\n')}`, 'C:\\quotas\\shop.RULES')),
    ).toMatchObject({
      service: 'shop',
      user: { header: 'x-user' },
      pathPrefix: '/v1',
      upstreams: [],
      rules: [
        { match: { path: '/v1/users/*' }, by: [{ kind: 'apiKey' }], upstreams: ['http://127.0.0.1:9000'] },
        { match: { methods: ['POST'] }, by: [{ kind: 'user' }], limits: [{ amount: 1000 }] },
      ],
    });
  });

  test('names a rule by what it is, since its counts belong to the name', () => {
    const namesOf = (file) => parsed(file.join('\n'), 'shop.rules').rules.map(({ name }) => name);
    expect(namesOf(lines)).toEqual(['v1-users-apikey-63fae5', 'post-v1-orders-user-ad3a7a']);
    expect(namesOf(['/v1/users; api_key; 1/s', ...lines.toReversed()]).slice(1)).toEqual(
      namesOf(lines).reverse(),
    );
  });

  test('joins lines that differ only in their limit', () => {
    expect(parsed('/a; ip; 1/s; http://a\n/a; ip; 9/min; http://a', 'shop.rules')).toMatchObject({
      rules: [{ limit: ['1/s', '9/min'], upstream: 'http://a' }],
    });
  });

  test('names every bad line', () => {
    const file = [
      '/a; ip',
      '/b; user_id; 1/s',
      '/c; ip; soon',
      '/d; user_id:a; 1/s',
      '/e; user_id:b; 1/s',
      '/f; ip; 1/s; ftp://a',
    ];
    expect(
      parseQuotaFile(file.join('\n'), 'shop.rules').problems.map(({ line, message }) => `${line} ${message}`),
    ).toEqual([
      expect.stringContaining('1 Write a rule as'),
      expect.stringContaining('2 Name the header'),
      expect.stringContaining('3 "soon" is not a limit'),
      expect.stringContaining('5 A service reads its user from one header'),
      expect.stringContaining('6 Must be an http'),
    ]);
  });
});
