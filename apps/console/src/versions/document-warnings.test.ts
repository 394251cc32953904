import { withDocumentWarnings } from './document-warnings';

const byKey = (...names) => ({
  service: 'shop',
  rules: names.map((name) => ({ name, match: { path: `/${name}` }, by: 'apiKey', limit: '1/s' })),
});
const warningsFor = (before, after) =>
  withDocumentWarnings({ before, after, warnings: [{ text: 'A cut' }] }).warnings.map(({ text }) => text);

test('a reviewer is warned of what the change brings about, and not of what was so before', () => {
  expect(warningsFor(null, byKey('search'))).toEqual([
    'A cut',
    expect.stringMatching(/^search › by: .*invented/),
  ]);
  expect(warningsFor(byKey('maps', 'search'), byKey('search'))).toEqual(['A cut']);
  expect(warningsFor(byKey('maps'), byKey('maps', 'search'))).toEqual([
    'A cut',
    expect.stringMatching(/^search › by: .*requests\.$/),
  ]);
});
