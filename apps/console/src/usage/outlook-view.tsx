import { Stack, Text, Title } from '@mantine/core';
import type { Outlook, UsedCount } from '@weir/contracts';
import type { ReactNode } from 'react';
import { CallerLink } from '../callers/caller-link';
import { DataTable } from '../ui/data-table';
import { PanelRow } from '../ui/panel';
import { countColumn, Figures, refusalFigure } from './figures';
import { whole } from './numbers';
import { Section } from './remarks';

/** What would follow a publish, from callers' counts as they stand. Goes into a flush panel. */
export function OutlookView({ outlook, requests }: { outlook: Outlook; requests: number }): ReactNode {
  const { refused, refusedAgainst, usedUp, nearest } = outlook;
  const hasLocations = new Set(nearest.map(({ location }) => location)).size > 1;
  return (
    <>
      <PanelRow>
        <Stack gap="xs" py={4}>
          <Title order={3}>If the same traffic comes again, on top of what callers have used</Title>
          <Figures
            figures={[
              refusalFigure('The live version refuses', refusedAgainst, requests),
              refusalFigure('This version refuses', refused, requests),
              {
                label: 'Refused at once',
                amount: whole(usedUp),
                detail: usedUp === 1 ? 'caller' : 'callers',
              },
            ]}
          />
        </Stack>
      </PanelRow>
      {nearest.length > 0 && (
        <Section>
          <DataTable<UsedCount>
            label="Nearest to a new limit"
            rows={nearest}
            rowKey={({ location, rule, terms, caller }) => `${location} ${rule} ${terms} ${caller}`}
            empty={null}
            columns={[
              { title: 'Nearest to a new limit', cell: ({ caller }) => <CallerLink caller={caller} /> },
              {
                title: 'Rule',
                cell: ({ rule, location }) => <Text>{hasLocations ? `${rule}, in ${location}` : rule}</Text>,
              },
              { title: 'New limit', cell: ({ terms }) => <Text>{terms}</Text> },
              countColumn('Used', ({ used }) => used),
              countColumn('Left', ({ used, limit }) => Math.max(0, limit - used)),
            ]}
          />
        </Section>
      )}
    </>
  );
}
