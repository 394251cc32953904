import type { Comparison, Outcome, Replay } from '@weir/contracts';
import { counted, percent } from '@weir/insight';
import { formatCaller } from '@weir/policy';
import { formatTime, table } from '../remote/output';

const MAX_CALLERS = 10;

const number = (count: number): string => count.toLocaleString('en');

function summaryOf({ requests, allowed, refused, shadowRefused }: Outcome): string {
  const inShadow = shadowRefused > 0 ? `; shadow rules would have refused ${number(shadowRefused)} more` : '';
  return `${number(allowed)} allowed, ${number(refused)} refused (${percent(refused, requests)})${inShadow}`;
}

export function ruleTable({ rules, against }: Comparison): string[] {
  const all = [...rules, ...(against?.rules ?? [])];
  const namesServices = [rules, against?.rules ?? []].some(
    (list) => new Set(list.map(({ service }) => service)).size > 1,
  );
  const nameOf = ({ service, name }: Outcome['rules'][number]): string =>
    namesServices ? `${service}/${name}` : name;
  const [own, other] = [rules, against?.rules ?? []].map(
    (list) => new Map(list.map((rule) => [nameOf(rule), rule])),
  );
  const refusals = (rule: Outcome['rules'][number] | undefined): string | null =>
    rule ? (rule.shadowRefused > 0 ? `${number(rule.shadowRefused)} in shadow` : number(rule.refused)) : null;
  return table(
    ['RULE', 'REQUESTS', 'REFUSED', ...(against ? ['AGAINST'] : [])],
    [...new Set(all.map(nameOf))].map((name) => [
      name,
      number((own?.get(name) ?? other?.get(name))?.requests ?? 0),
      refusals(own?.get(name)),
      ...(against ? [refusals(other?.get(name))] : []),
    ]),
  );
}

export function callerTable(heading: string, callers: Outcome['callers']): string[] {
  const rows = callers.filter(({ refused }) => refused > 0).slice(0, MAX_CALLERS);
  return table(
    [heading, 'REQUESTS', 'REFUSED'],
    rows.map(({ caller, requests, refused }) => [formatCaller(caller), number(requests), number(refused)]),
  );
}

export function formatReplay(replay: Replay, file: string, otherFile: string | undefined): string[] {
  const { requests, from, to, skippedLines, firstSkippedLines, against, newlyAffected } = replay;
  const more = skippedLines > firstSkippedLines.length ? ' and others' : '';
  return joinSections([
    [
      `${counted(requests, 'request')}${from ? ` from ${formatTime(from)} to ${formatTime(to)}` : ''}`,
      ...(skippedLines > 0
        ? [
            `Skipped ${counted(skippedLines, 'line')} without a whole request: line ${firstSkippedLines.join(', ')}${more}`,
          ]
        : []),
      `${file}: ${summaryOf(replay)}`,
      ...(against ? [`${otherFile}: ${summaryOf(against)}`] : []),
      ...(newlyAffected ? [`${counted(newlyAffected.count, 'caller')} newly affected by ${file}`] : []),
    ],
    ruleTable(replay),
    callerTable('MOST REFUSED', replay.callers),
    callerTable('NEWLY AFFECTED', newlyAffected?.callers ?? []),
    replay.notes,
  ]);
}

/** With an empty line between those that hold anything. */
export function joinSections(sections: readonly string[][]): string[] {
  return sections
    .filter(({ length }) => length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}
