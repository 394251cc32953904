import { firstRule } from './draft';
import { withImport } from './with-import';

const rule = (name, by = 'apiKey') => ({
  name,
  match: { methods: ['GET'], path: `/${name}` },
  by,
  limit: '1/s',
});
const apiKey = { header: 'x-shop-key' };
const imported = { service: 'pets', identity: { apiKey }, rules: [rule('list'), rule('show')] };

test('a new service takes the name that it lacks, and no other', () => {
  expect(withImport({ service: undefined, rules: [firstRule] }, imported, true).data).toEqual(imported);
  expect(withImport({ service: 'mine' }, imported, true).data.service).toBe('mine');
});

test("an existing service takes the file's key header beside its users, and skipped operations are named", () => {
  const user = { header: 'x-user' };
  expect(
    withImport({ service: 'shop', identity: { user }, rules: [rule('list', 'ip')] }, imported, false),
  ).toMatchObject({
    data: { service: 'shop', identity: { user, apiKey }, rules: [rule('list', 'ip'), rule('show')] },
    added: 1,
    skipped: ['list (GET /list)'],
  });
});

test.each([
  { rules: [rule('old')] },
  { rules: [rule('old', 'account')] },
  { identity: { apiKey: { bearer: true } } },
])('a key source that is in use is kept, and the difference is reported (%#)', (draft) => {
  const { data, ...result } = withImport(draft, imported, false);
  expect(data.identity).toEqual(draft.identity);
  expect(result).toMatchObject({ keySource: apiKey, takesKeySource: false });
});
