import { Group, SegmentedControl, Text } from '@mantine/core';
import { blockCallerSchema, type Usage, type UsageCounts } from '@weir/contracts';
import { formatCaller, hasConcealedParameter } from '@weir/policy';
import { useState, type ReactNode } from 'react';
import { BlockButton } from '../blocks/block-button';
import { ActionButton } from '../ui/action-button';
import { Mono } from '../ui/cells';
import { DataTable, type Column } from '../ui/data-table';
import { rowButton } from '../ui/dialog-button';
import { useFilter } from '../ui/filters';
import { Panel } from '../ui/panel';
import { needsParameterValue, OverrideButton } from './caller-dialog';
import { countColumn } from './figures';

const shownAtFirst = 10;

export const countColumns: Column<UsageCounts>[] = [
  countColumn('Allowed', ({ allowed }) => allowed),
  countColumn('Refused', ({ refused }) => refused),
  countColumn('In shadow', ({ shadowRefused }) => shadowRefused),
];

export function TopCallers({ usage: { callers } }: { usage: Usage }): ReactNode {
  const [order, setOrder] = useFilter('order');
  const [, open] = useFilter('caller');
  const [showsAll, setShowsAll] = useState(false);
  const actions = ({ caller, rule }: Usage['callers'][number]): ReactNode => (
    <Group gap={6} justify="flex-end" wrap="nowrap">
      <ActionButton
        {...rowButton}
        whyNot={hasConcealedParameter(caller) ? needsParameterValue : undefined}
        onClick={() => open(caller)}
      >
        What’s left
      </ActionButton>
      <OverrideButton caller={caller} rule={rule} />
      {blockCallerSchema.safeParse(caller).success && <BlockButton caller={caller} button={rowButton} />}
    </Group>
  );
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
          { title: 'Caller', cell: ({ caller }) => <Mono>{formatCaller(caller)}</Mono> },
          { title: 'Rule', cell: ({ rule }) => rule },
          ...countColumns,
          { title: 'Actions', cell: actions, actions: true },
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
