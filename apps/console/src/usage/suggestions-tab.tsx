import { Alert, Badge, Group, Stack, Text, Title } from '@mantine/core';
import { IconCircleCheck } from '@tabler/icons-react';
import { usageRoutes, versionRoutes, type Suggestion } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import { useApi } from '../api/queries';
import { useSend } from '../api/use-send';
import { versionPath } from '../shell/paths';
import { useServiceRef, useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { Panel } from '../ui/panel';
import { Empty, Loaded } from '../ui/states';
import { Figures } from './figures';
import { NotEnoughData } from './not-enough-data';
import { whole } from './numbers';

const kinds: Record<Suggestion['kind'], string> = {
  limit: 'Limit',
  burst: 'Burst',
  algorithm: 'Algorithm',
  enforce: 'Shadow rule',
  unused: 'Unused rule',
};

export function SuggestionsTab(): ReactNode {
  const query = useApi(
    usageRoutes.getSuggestions,
    { params: useServiceRef() },
    { refetchInterval: ({ enoughData }) => (enoughData ? 60_000 : 5000) },
  );
  return (
    <Loaded query={query}>
      {({ enoughData, summary, items }) =>
        items.length > 0 ? (
          <Stack gap="lg">
            <Text c="dimmed">{summary} Nothing changes without review.</Text>
            {items.map((suggestion) => (
              <SuggestionCard key={suggestion.title} suggestion={suggestion} />
            ))}
          </Stack>
        ) : (
          <Panel>
            {enoughData ? (
              <Empty icon={IconCircleCheck} title="Nothing to suggest" description={summary} />
            ) : (
              <NotEnoughData summary={summary} />
            )}
          </Panel>
        )
      }
    </Loaded>
  );
}

function SuggestionCard({
  suggestion: { kind, title, evidence, peaks, proposal },
}: {
  suggestion: Suggestion;
}): ReactNode {
  const params = useServiceRef();
  const { whyNot } = useSession();
  const navigate = useNavigate();
  const propose = useSend({
    mutationFn: () =>
      call(versionRoutes.proposeVersion, { params, body: { ...proposal, source: 'console' } }),
    onSuccess: (version) => void navigate(versionPath(version)),
  });
  return (
    <Panel>
      <Stack gap="sm">
        <Group justify="space-between" gap="xs">
          <Group gap="xs">
            <Title order={2}>{title}</Title>
            <Badge color="gray">{kinds[kind]}</Badge>
          </Group>
          <ActionButton
            aria-label={`Propose: ${title}`}
            variant="light"
            whyNot={whyNot('propose')}
            loading={propose.isPending || propose.isSuccess}
            onClick={() => propose.mutate()}
          >
            Propose
          </ActionButton>
        </Group>
        <div>
          {evidence.map((sentence) => (
            <Text key={sentence}>{sentence}</Text>
          ))}
        </div>
        {peaks && (
          <Figures
            figures={[
              { label: 'Median caller’s peak', amount: whole(peaks.median) },
              { label: '90th percentile', amount: whole(peaks.p90) },
              { label: '99th percentile', amount: whole(peaks.p99) },
              { label: 'Highest', amount: whole(peaks.highest) },
            ]}
          />
        )}
        {propose.error && <Alert color="red">{propose.error.message}</Alert>}
      </Stack>
    </Panel>
  );
}
