import { Stack, Text, Title } from '@mantine/core';
import type { Comparison, Outcome } from '@weir/contracts';
import { describeDuration } from '@weir/policy';
import type { ReactNode } from 'react';
import { CallerLink } from '../callers/caller-link';
import { Detail } from '../ui/cells';
import { DataTable } from '../ui/data-table';
import { PanelRow } from '../ui/panel';
import { countColumn, Figures, refusalFigure } from './figures';
import { whole } from './numbers';
import { Remarks, Section } from './remarks';
import { colors, TimeChart } from './time-chart';

const maxCallers = 10;

type RuleRow = Outcome['rules'][number];

interface ComparisonViewProps {
  result: Comparison;
  /** What the two documents are called. */
  names: [subject: string, against: string];
  title?: string;
}

/** What one document would have refused, beside another. Goes into a flush panel. */
export function ComparisonView({ result, names: [subject, other], title }: ComparisonViewProps): ReactNode {
  const { requests, refused, shadowRefused, against, newlyAffected, notes } = result;
  const stepMs = result.stepSeconds * 1000;
  const step = describeDuration(stepMs).replace(/^1 /, '');
  return (
    <>
      <PanelRow>
        <Stack gap="lg" py={4}>
          <Stack gap="xs">
            {title && <Title order={3}>{title}</Title>}
            <Figures
              figures={[
                against && refusalFigure(`${other} refuses`, against.refused, requests),
                refusalFigure(`${subject} refuses`, refused, requests),
                shadowRefused > 0 && refusalFigure('In shadow', shadowRefused, requests),
                newlyAffected && {
                  label: 'Newly affected',
                  amount: whole(newlyAffected.count),
                  detail: newlyAffected.count === 1 ? 'caller' : 'callers',
                },
              ]}
            />
          </Stack>
          {refused + (against?.refused ?? 0) > 0 && (
            <TimeChart
              label={`Refusals per ${step}`}
              height={180}
              stepMs={stepMs}
              points={result.series}
              series={[
                ...(against
                  ? [
                      {
                        name: 'refusedAgainst' as const,
                        label: `${other}: refused per ${step}`,
                        color: colors.before,
                      },
                    ]
                  : []),
                { name: 'refused', label: `${subject}: refused per ${step}`, color: colors.refused },
              ]}
            />
          )}
        </Stack>
      </PanelRow>
      <RuleTable result={result} names={[subject, other]} />
      {newlyAffected?.count ? (
        <CallerTable
          title="Newly affected callers"
          callers={newlyAffected.callers}
          count={newlyAffected.count}
        />
      ) : (
        <CallerTable
          title="Most refused callers"
          callers={result.callers.filter((caller) => caller.refused > 0)}
        />
      )}
      <Remarks title="Bear in mind" remarks={notes} />
    </>
  );
}

function RuleTable({ result, names: [subject, other] }: ComparisonViewProps): ReactNode {
  const { rules, against, shadowRefused } = result;
  const keyOf = ({ service, name }: RuleRow): string => `${service}/${name}`;
  const [own, others] = [rules, against?.rules ?? []].map(
    (list) => new Map(list.map((rule) => [keyOf(rule), rule])),
  );
  const rows = [...new Map([...others!, ...own!]).values()].filter(({ requests }) => requests > 0);
  if (rows.length === 0) return null;
  return (
    <Section>
      <DataTable<RuleRow>
        label="Refusals by rule"
        rows={rows}
        rowKey={keyOf}
        empty={null}
        columns={[
          { title: 'Rule', cell: ({ name }) => <Text fw={550}>{name}</Text> },
          countColumn('Requests', ({ requests }) => requests),
          ...(against
            ? [countColumn(`${other} refuses`, (rule: RuleRow) => others!.get(keyOf(rule))?.refused)]
            : []),
          countColumn(`${subject} refuses`, (rule) => own!.get(keyOf(rule))?.refused),
          ...(shadowRefused > 0
            ? [countColumn('In shadow', (rule: RuleRow) => own!.get(keyOf(rule))?.shadowRefused)]
            : []),
        ]}
      />
    </Section>
  );
}

function CallerTable({
  title,
  callers,
  count = 0,
}: {
  title: string;
  callers: Outcome['callers'];
  count?: number;
}): ReactNode {
  if (callers.length === 0) return null;
  return (
    <Section>
      <DataTable<Outcome['callers'][number]>
        label={title}
        rows={callers.slice(0, maxCallers)}
        rowKey={({ caller }) => caller}
        empty={null}
        columns={[
          { title, cell: ({ caller }) => <CallerLink caller={caller} /> },
          countColumn('Requests', ({ requests }) => requests),
          countColumn('Refused', ({ refused }) => refused),
        ]}
      />
      {count > maxCallers && (
        <PanelRow>
          <Detail>And {whole(count - maxCallers)} more.</Detail>
        </PanelRow>
      )}
    </Section>
  );
}
