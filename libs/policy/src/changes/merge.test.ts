import { mergeDocuments } from '..';
import { rule, serviceWith } from '../test/documents';

const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => rule({ name }));
const merged = (...sides) => mergeDocuments(...sides.map((rules) => rules && serviceWith(rules)));

test('changes to different rules, fields and settings are all kept', () => {
  const { document } = mergeDocuments(
    serviceWith([a, b], { hosts: ['a.example'] }),
    serviceWith([{ ...a, limit: '9/s' }, c, b]),
    serviceWith([{ ...a, mode: 'shadow' }, d], { hosts: ['a.example'], pathPrefix: '/v1' }),
  );
  expect(document).toEqual(
    serviceWith([{ ...a, limit: '9/s', mode: 'shadow' }, c, d], { pathPrefix: '/v1' }),
  );
});

test("the proposal's new order is kept", () => {
  expect(merged([a, b], [b, a], [a, c, b]).document.rules).toEqual([b, a, c]);
});

test('the same change on both sides is no conflict', () => {
  expect(merged([a, b], [{ ...a, cost: 2 }], [{ ...a, cost: 2 }]).document.rules).toEqual([
    { ...a, cost: 2 },
  ]);
});

test.each([
  [
    [a],
    [{ ...a, limit: '1/s' }],
    [{ ...a, limit: '2/s' }],
    'a: the proposal and the live version change limit differently',
  ],
  [[a], [{ ...a, cost: 2 }], [], 'a: the proposal changes it, but the live version has removed it'],
  [[a], [], [{ ...a, cost: 2 }], 'a: the proposal removes it, but the live version has changed it'],
  [undefined, [a], [{ ...a, cost: 2 }], 'a: the proposal and the live version each add a rule of this name'],
  [[a], [{ ...a, cost: 9 }], [{ ...a, limit: '5/min' }], 'not valid. rules[0].limit: A cost of 9 never fits'],
])('a conflict is named (%#)', (base, proposed, live, text) => {
  const { document, conflicts } = merged(base, proposed, live);
  expect(conflicts.map((conflict) => conflict.text)).toEqual([expect.stringContaining(text)]);
  expect(document).toBeUndefined();
});

const forCallers = (callers, limit = '9/s', more = {}) => ({ callers: callers.split(' '), limit, ...more });
const [alice, bob, carol] = [
  forCallers('alice', '1/s'),
  forCallers('bob', '2/s'),
  forCallers('carol', '3/s'),
];
const pro = { plans: ['pro'], limit: '50/s' };
const withOverrides = (overrides, fields?) => serviceWith([rule({ by: 'user', overrides, ...fields })]);

test.each([
  ['additions for different callers', undefined, [alice], [bob], [alice, bob]],
  ['an addition and a removal', [alice, pro], [bob, alice, pro], [pro], [bob, pro]],
  [
    'changes to two overrides',
    [alice, bob],
    [forCallers('alice'), bob],
    [alice, carol],
    [forCallers('alice'), carol],
  ],
  [
    'changes to one list',
    [forCallers('a b c')],
    [forCallers('b c d')],
    [forCallers('a c e')],
    [forCallers('c e d')],
  ],
  [
    'a new caller and a new limit',
    [alice],
    [forCallers('alice bob', '1/s')],
    [forCallers('alice')],
    [forCallers('alice bob')],
  ],
  ["a caller's own override, before a plan's", [], [pro], [alice], [alice, pro]],
])('overrides merge: %s', (_name, base, proposed, live, expected) => {
  const { document, conflicts } = mergeDocuments(
    withOverrides(base),
    withOverrides(proposed),
    withOverrides(live),
  );
  expect(conflicts).toEqual([]);
  expect(document.rules[0].overrides).toEqual(expected);
});

test.each([
  [[], [alice], [forCallers('alice')], 'override for alice: the proposal and the live version each add it'],
  [[alice], [bob, forCallers('alice')], [], 'the proposal changes it, but the live version has removed it'],
  [[alice], [forCallers('bob', '1/s')], [forCallers('alice')], 'change it differently'],
  [[forCallers('a b')], [forCallers('a')], [forCallers('b')], 'change callers differently'],
  [[], [alice], [forCallers('alice bob')], 'one must come first'],
  [[], [forCallers('10.0.0.0/8')], [forCallers('10.1.2.3', '1/s')], 'one must come first'],
  [[bob], [pro, bob], [bob, alice], 'one must come first'],
])('overrides conflict (%#)', (base, proposed, live, text) => {
  const { conflicts } = mergeDocuments(withOverrides(base), withOverrides(proposed), withOverrides(live));
  expect(conflicts.map((conflict) => conflict.text)).toEqual([expect.stringContaining(text)]);
});

test('each conflict is settled by itself, and all other changes of both sides stay', () => {
  const sides = [
    withOverrides([]),
    withOverrides([alice, bob], { limit: '1/s', cost: 1 }),
    withOverrides([forCallers('alice x'), carol], { limit: '2/s', mode: 'shadow' }),
  ];
  const [limit, order] = mergeDocuments(...sides).conflicts;
  expect(limit).toMatchObject({ proposed: '1/s', live: '2/s' });
  const choices = new Map([[limit.id, 'proposed']]);
  expect(mergeDocuments(...sides, choices).document).toBeUndefined();
  expect(mergeDocuments(...sides, choices.set(order.id, 'live')).document).toEqual(
    withOverrides([forCallers('alice x'), alice, bob, carol], { limit: '1/s', cost: 1, mode: 'shadow' }),
  );
});
