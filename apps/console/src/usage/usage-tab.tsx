import { Anchor, Group, NativeSelect, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconChartBar } from '@tabler/icons-react';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { usageRoutes, type Usage, type UsageCounts } from '@weir/contracts';
import { describeDuration } from '@weir/policy';
import type { ReactNode } from 'react';
import { call } from '../api/client';
import { RecentRefusals } from '../callers/refusals';
import { useServiceRef } from '../shell/session';
import { DataTable } from '../ui/data-table';
import { ChoiceFilter, useFilter } from '../ui/filters';
import { Panel } from '../ui/panel';
import { Empty, Loaded } from '../ui/states';
import { capitalised } from '../ui/wording';
import { Figures } from './figures';
import { share, whole } from './numbers';
import { colors, TimeChart } from './time-chart';
import { countColumns, TopCallers } from './top-callers';

const liveRefreshMs = 2000;
const ranges = [
  ['15', 'Last 15 minutes'],
  ['', 'Last hour'],
  ['360', 'Last 6 hours'],
  ['1440', 'Last 24 hours'],
  ['10080', 'Last 7 days'],
  ['20160', 'Last 14 days'],
] as const;

const choicesOf = (any: string, rows: { name: string }[] = []): Record<string, string> => ({
  '': any,
  ...Object.fromEntries(rows.map(({ name }) => [name, name])),
});

export function UsageTab(): ReactNode {
  const [minutes, setMinutes] = useFilter('minutes');
  const [rule] = useFilter('rule');
  const [location] = useFilter('location');
  const [order] = useFilter('order');
  const request = {
    params: useServiceRef(),
    query: { minutes, rule, location, callersBy: order === 'refused' ? order : 'requests' } as const,
  };
  const query = useQuery({
    queryKey: [usageRoutes.getUsage.path, request],
    queryFn: () => call(usageRoutes.getUsage, request),
    refetchInterval: Number(minutes) > 60 ? 30_000 : liveRefreshMs,
    placeholderData: keepPreviousData,
  });
  return (
    <Stack gap="lg">
      <Group gap="xs">
        <NativeSelect
          aria-label="Period"
          data={ranges.map(([value, label]) => ({ value, label }))}
          value={minutes}
          onChange={({ target }) => setMinutes(target.value)}
        />
        <ChoiceFilter name="rule" aria-label="Rule" choices={choicesOf('All rules', query.data?.rules)} />
        {(location || (query.data?.locations.length ?? 0) > 1) && (
          <ChoiceFilter
            name="location"
            aria-label="Location"
            choices={choicesOf('All locations', query.data?.locations)}
          />
        )}
      </Group>
      <Loaded query={query}>{(usage) => <UsageView usage={usage} isStale={query.isError} />}</Loaded>
      <RecentRefusals service={request.params.service} />
    </Stack>
  );
}

function UsageView({ usage, isStale }: { usage: Usage; isStale: boolean }): ReactNode {
  const { allowed, refused, shadowRefused, blocked, unavailable } = usage.totals;
  const requests = allowed + refused + blocked + unavailable;
  if (requests === 0) {
    return (
      <Panel>
        <Empty
          icon={IconChartBar}
          title="No requests in this period"
          description={`Requests show here within seconds, and are kept for ${usage.keptDays} days.`}
        />
      </Panel>
    );
  }
  const stepMs = usage.stepMinutes * 60_000;
  const step = describeDuration(stepMs).replace(/^1 /, '');
  const status = isStale ? 'Not updating: the control plane doesn’t answer' : `Live, per ${step}`;
  return (
    <>
      <Panel
        title="Requests"
        actions={
          <Text size="xs" c={isStale ? 'red' : 'dimmed'}>
            {status}
          </Text>
        }
      >
        <Stack gap="lg">
          <Figures
            figures={[
              { label: 'Allowed', amount: whole(allowed), detail: `${share(allowed, requests)} of requests` },
              { label: 'Refused', amount: whole(refused), detail: `${share(refused, requests)} of requests` },
              { label: 'Refused in shadow', amount: whole(shadowRefused), detail: 'Allowed all the same' },
              blocked > 0 && { label: 'Blocked', amount: whole(blocked), detail: 'Answered 403' },
              unavailable > 0 && { label: 'Unavailable', amount: whole(unavailable), detail: 'Answered 503' },
            ]}
          />
          <TimeChart
            stacked
            label={`Requests per ${step}: ${whole(allowed)} allowed and ${whole(refused)} refused in all`}
            stepMs={stepMs}
            points={usage.series.map((point) => ({ ...point, allowed: point.allowed - point.shadowRefused }))}
            series={[
              { name: 'allowed', label: 'Allowed', color: colors.allowed },
              { name: 'shadowRefused', label: 'Refused in shadow', color: colors.shadow },
              { name: 'refused', label: 'Refused', color: colors.refused },
            ]}
          />
        </Stack>
      </Panel>
      <SimpleGrid cols={{ base: 1, lg: usage.locations.length > 1 ? 2 : 1 }} spacing="lg">
        <Breakdown title="Rules" filter="rule" rows={usage.rules} />
        {usage.locations.length > 1 && (
          <Breakdown title="Locations" filter="location" rows={usage.locations} />
        )}
      </SimpleGrid>
      <TopCallers usage={usage} />
    </>
  );
}

interface BreakdownProps {
  title: string;
  filter: 'rule' | 'location';
  rows: (UsageCounts & { name: string })[];
}

/** A row's name narrows the page to it, and a second press widens it again. */
function Breakdown({ title, filter, rows }: BreakdownProps): ReactNode {
  const [chosen, choose] = useFilter(filter);
  const nameCell = ({ name }: { name: string }): ReactNode => (
    <Anchor
      component="button"
      ta="left"
      fw={chosen === name ? 700 : 550}
      aria-pressed={chosen === name}
      onClick={() => choose(chosen === name ? '' : name)}
    >
      {name}
    </Anchor>
  );
  return (
    <Panel title={title} flush>
      <DataTable
        label={`Requests by ${filter}`}
        rows={rows}
        rowKey={({ name }) => name}
        empty={
          <Text p="md" c="dimmed">
            No request met a rule.
          </Text>
        }
        columns={[{ title: capitalised(filter), cell: nameCell }, ...countColumns]}
      />
    </Panel>
  );
}
