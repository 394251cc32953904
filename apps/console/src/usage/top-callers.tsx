import { Group, SegmentedControl, Text } from '@mantine/core';
import { blockCallerSchema, type Usage, type UsageCounts } from '@weir/contracts';
import { useState, type ReactNode } from 'react';
import { BlockButton } from '../blocks/block-button';
import { CallerLink } from '../callers/caller-link';
import { ActionButton } from '../ui/action-button';
import { DataTable, type Column } from '../ui/data-table';
import { rowButton } from '../ui/dialog-button';
import { useFilter } from '../ui/filters';
import { Panel } from '../ui/panel';
import { Time } from '../ui/time';
import { countColumn } from './figures';

const shownAtFirst = 10;

export const countColumns: Column<UsageCounts>[] = [
  countColumn('Allowed', ({ allowed }) => allowed),
  countColumn('Refused', ({ refused }) => refused),
  countColumn('In shadow', ({ shadowRefused }) => shadowRefused),
];

export function TopCallers({ usage: { callers, callersFrom, from } }: { usage: Usage }): ReactNode {
  const [order, setOrder] = useFilter('order');
  const [showsAll, setShowsAll] = useState(false);
  const block = ({ caller }: Usage['callers'][number]): ReactNode =>
    blockCallerSchema.safeParse(caller).success && <BlockButton caller={caller} button={rowButton} />;
  return (
    <Panel
      title="Top callers"
      flush
      actions={
        <SegmentedControl
          size="xs"
          aria-label="Order of the callers"
          value={order || 'requests'}
          onChange={(value) => setOrder(value === 'requests' ? '' : value)}
          data={[
            { value: 'requests', label: 'Busiest' },
            { value: 'refused', label: 'Most refused' },
          ]}
        />
      }
    >
      <Text size="xs" c="dimmed" px="md" pt="xs">
        Since <Time at={callersFrom} exact />
        {callersFrom !== from &&
          ', a little before the period above: callers are counted in steps of ten minutes'}
        .
      </Text>
      <DataTable
        label="Top callers"
        rows={showsAll ? callers : callers.slice(0, shownAtFirst)}
        rowKey={({ caller, rule }) => `${rule} ${caller}`}
        empty={
          <Text p="md" c="dimmed">
            No rule counted a caller.
          </Text>
        }
        columns={[
          { title: 'Caller', cell: ({ caller }) => <CallerLink caller={caller} /> },
          { title: 'Rule', cell: ({ rule }) => rule },
          ...countColumns,
          { title: 'Actions', cell: block, actions: true },
        ]}
      />
      {!showsAll && callers.length > shownAtFirst && (
        <Group justify="center" p="xs">
          <ActionButton variant="subtle" onClick={() => setShowsAll(true)}>
            Show {callers.length - shownAtFirst} more
          </ActionButton>
        </Group>
      )}
    </Panel>
  );
}
