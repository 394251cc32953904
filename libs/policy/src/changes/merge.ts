import { checkDocument } from '../document/check';
import { formatProblem } from '../document/problem';
import type { IdentityDocument, QuotaDocument, RuleDocument } from '../document/schema';
import { isRecord } from '../values/parsed';
import { isReordered } from './comparison';
import { same } from './same';

export interface MergeConflict {
  rule?: string;
  field?: string;
  text: string;
}

interface MergedDocument {
  /** Absent if there is any conflict. */
  document?: QuotaDocument;
  conflicts: MergeConflict[];
}

/**
 * How each field of a mapping merges. A `whole` field is taken from one side with all that is in it, and it is a
 * conflict if both changed it. The tables are typed by the schema, so a new field is a compile error until it is here.
 */
interface MergeTable {
  [field: string]: 'whole' | MergeTable;
}

const serviceTable = {
  service: 'whole',
  appliesTo: 'whole',
  hosts: 'whole',
  pathPrefix: 'whole',
  upstream: 'whole',
  upstreamTimeout: 'whole',
  preserveHost: 'whole',
  envoyDomains: 'whole',
  identity: { apiKey: 'whole', user: 'whole' } satisfies Record<keyof IdentityDocument, 'whole'>,
  exempt: 'whole',
  corsOrigins: 'whole',
} satisfies Record<Exclude<keyof QuotaDocument, '$schema' | 'rules'>, MergeTable[string]>;

const ruleTable = {
  name: 'whole',
  // A match that mixed the conditions of both versions would select requests that neither author meant.
  match: 'whole',
  by: 'whole',
  limit: 'whole',
  cost: 'whole',
  algorithm: 'whole',
  maxWait: 'whole',
  mode: 'whole',
  onStoreFailure: 'whole',
  unit: 'whole',
  costHeader: 'whole',
  upstream: 'whole',
  // The first matching override wins, so in a merged list one version's overrides could hide the other's.
  overrides: 'whole',
} satisfies Record<keyof RuleDocument, MergeTable[string]>;

/** Redoes on `live` what `proposed` did to `base`, rule by rule and field by field. */
export function mergeDocuments(
  base: QuotaDocument | undefined,
  proposed: QuotaDocument,
  live: QuotaDocument,
): MergedDocument {
  const conflicts: MergeConflict[] = [];
  const settings = mergeFields(serviceTable, [base, proposed, live], (field) =>
    conflicts.push({ field, text: `${field}: the proposal and the live version change it differently` }),
  );

  const [baseRules, proposedRules, liveRules] = [byName(base), byName(proposed), byName(live)];
  const rules = mergeOrder([...baseRules.keys()], [...proposedRules.keys()], [...liveRules.keys()]).flatMap(
    (name) =>
      mergeRule(name, baseRules.get(name), proposedRules.get(name), liveRules.get(name), conflicts) ?? [],
  );
  if (conflicts.length > 0) return { conflicts };

  // Changes that are each valid may not be so together: one lowers a burst, the other raises the cost.
  const { document, problems } = checkDocument({ ...settings, rules });
  return {
    document,
    conflicts: problems.map((problem) => ({
      text: `Together the changes are not valid. ${formatProblem(problem)}`,
    })),
  };
}

function byName(document: QuotaDocument | undefined): Map<string, RuleDocument> {
  return new Map(document?.rules.map((rule) => [rule.name, rule]));
}

function mergeRule(
  rule: string,
  base: RuleDocument | undefined,
  proposed: RuleDocument | undefined,
  live: RuleDocument | undefined,
  conflicts: MergeConflict[],
): object | undefined {
  if (same(base, proposed)) return live;
  if (same(base, live) || same(proposed, live)) return proposed;
  if (base && proposed && live) {
    return mergeFields(ruleTable, [base, proposed, live], (field) =>
      conflicts.push({
        rule,
        field,
        text: `${rule}: the proposal and the live version change ${field} differently`,
      }),
    );
  }
  const clash = !base
    ? 'the proposal and the live version each add a rule of this name'
    : proposed
      ? 'the proposal changes it, but the live version has removed it'
      : 'the proposal removes it, but the live version has changed it';
  conflicts.push({ rule, text: `${rule}: ${clash}` });
  return undefined;
}

/** `sides` are the base, the proposed and the live mapping. The result is undefined if it has no field. */
function mergeFields(
  table: MergeTable,
  sides: unknown[],
  onConflict: (field: string) => void,
): object | undefined {
  const merged: Record<string, unknown> = {};
  for (const [field, how] of Object.entries(table)) {
    const values = sides.map((side) => (isRecord(side) ? side[field] : undefined));
    const [base, proposed, live] = values;
    let value = proposed;
    if (same(base, proposed)) value = live;
    else if (!same(base, live) && !same(proposed, live)) {
      if (how === 'whole') onConflict(field);
      else value = mergeFields(how, values, (inner) => onConflict(`${field}.${inner}`));
    }
    if (value !== undefined) merged[field] = value;
  }
  return Object.keys(merged).length > 0 ? merged : undefined;
}

/**
 * The rules' order: the proposal's if it reordered them, and else the live version's. A rule that only the other side
 * has goes after the rule that it follows there.
 */
function mergeOrder(base: string[], proposed: string[], live: string[]): string[] {
  const [leading, other] = isReordered(base, proposed) ? [proposed, live] : [live, proposed];
  const followers = new Map<string | undefined, string[]>([undefined, ...leading].map((name) => [name, []]));
  let predecessor: string | undefined;
  for (const name of other) {
    if (followers.has(name)) predecessor = name;
    else followers.get(predecessor)?.push(name);
  }
  return [...followers].flatMap(([name, names]) => (name === undefined ? names : [name, ...names]));
}
