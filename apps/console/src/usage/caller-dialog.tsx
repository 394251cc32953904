import { Alert, Badge, Group, Modal, Progress, Stack, Text, TextInput, Title } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconSearch } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { blockCallerSchema, usageRoutes, type Allowance, type CallerAllowances } from '@weir/contracts';
import {
  canonicalCaller,
  formatCaller,
  hasConcealedParameter,
  resolveDocument,
  type QuotaDocument,
} from '@weir/policy';
import { useState, type ReactNode, type SubmitEvent } from 'react';
import { call } from '../api/client';
import { useApi } from '../api/queries';
import { useLoadedService } from '../service/use-service';
import { servicePath } from '../shell/paths';
import { useServiceRef, useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { Detail } from '../ui/cells';
import { rowButton } from '../ui/dialog-button';
import { useFilter } from '../ui/filters';
import { Loaded } from '../ui/states';
import { whole } from './numbers';

export const needsParameterValue =
  'A fingerprint leads to no count. Look up param:NAME=VALUE, with the value from the path.';

/** Opens the dialog for a typed caller. A key becomes its fingerprint before it reaches the URL. */
export function CallerLookUp(): ReactNode {
  const { config } = useLoadedService();
  const [, open] = useFilter('caller');
  const [typed, setTyped] = useState('');
  const [error, setError] = useState<string>();
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const text = typed.trim();
    if (hasConcealedParameter(text)) return setError(needsParameterValue);
    const keySource = config ? resolveDocument(config as QuotaDocument).apiKey : undefined;
    const caller =
      blockCallerSchema.safeParse(text).data ??
      canonicalCaller(text, keySource) ??
      canonicalCaller(`ip:${text}`);
    if (!caller) return setError('Type ip:ADDRESS, user:ID, apiKey:KEY or account:ID');
    setTyped('');
    open(caller);
  }
  return (
    <form onSubmit={submit} style={{ flex: '0 1 20rem' }}>
      <TextInput
        aria-label="Look up a caller"
        placeholder="Look up a caller, such as user:alice"
        autoComplete="off"
        leftSection={<IconSearch size={16} />}
        value={typed}
        error={error}
        onChange={({ target }) => {
          setTyped(target.value);
          setError(undefined);
        }}
      />
    </form>
  );
}

/** Leads to the editor, with an override for this caller written in. */
export function OverrideButton({
  caller,
  rule,
  owner,
}: {
  caller: string;
  rule: string;
  owner?: string;
}): ReactNode {
  const { tenant, service } = useServiceRef();
  const { whyNot } = useSession();
  const wish = new URLSearchParams(caller === 'all' ? { rule } : { rule, caller });
  return (
    <ActionButton
      {...rowButton}
      to={servicePath({ tenant, service: owner ?? service }, `edit?${wish}`)}
      whyNot={whyNot('propose')}
    >
      {caller === 'all' ? 'Edit limit' : 'Override'}
    </ActionButton>
  );
}

/** What the caller in the URL has left. */
export function CallerDialog(): ReactNode {
  const [caller, setCaller] = useFilter('caller');
  return (
    <Modal
      opened={caller !== ''}
      onClose={() => setCaller('')}
      title={formatCaller(caller) || 'Caller'}
      size="lg"
    >
      {caller && <CallerLimits caller={caller} />}
    </Modal>
  );
}

function CallerLimits({ caller }: { caller: string }): ReactNode {
  const params = useServiceRef();
  const { whyNot } = useSession();
  const query = useApi(usageRoutes.lookUpCaller, { params, query: { caller } }, { refetchInterval: 3000 });
  const reset = useMutation({
    mutationFn: () => call(usageRoutes.resetCaller, { params, body: { caller } }),
    onSuccess: () => notifications.show({ message: 'The caller starts afresh.' }),
  });
  return (
    <Loaded query={query}>
      {({ locations }) => (
        <Stack gap="lg">
          {locations.map((location) => (
            <InLocation key={location.name} location={location} isNamed={locations.length > 1} />
          ))}
          {reset.error && <Alert color="red">{reset.error.message}</Alert>}
          <Group justify="space-between" gap="xs">
            <Detail>A reset forgets what they have used, everywhere and at once.</Detail>
            <ActionButton
              whyNot={whyNot('resetCaller')}
              loading={reset.isPending}
              onClick={() => reset.mutate()}
            >
              Reset
            </ActionButton>
          </Group>
        </Stack>
      )}
    </Loaded>
  );
}

function InLocation({
  location,
  isNamed,
}: {
  location: CallerAllowances['locations'][number];
  isNamed: boolean;
}): ReactNode {
  const { name, reachable, limits } = location;
  return (
    <Stack gap="md">
      {isNamed && <Title order={3}>In {name}</Title>}
      {!reachable && <Alert color="yellow">The counts of {name} can’t be reached just now.</Alert>}
      {reachable && limits.length === 0 && <Text c="dimmed">No limit counts this caller.</Text>}
      {limits.map((allowance) => (
        <AllowanceRow key={`${allowance.owner} ${allowance.rule} ${allowance.terms}`} allowance={allowance} />
      ))}
    </Stack>
  );
}

function AllowanceRow({ allowance }: { allowance: Allowance }): ReactNode {
  const { rule, owner, caller, shadow, terms, burst, remaining } = allowance;
  const { service } = useServiceRef();
  return (
    <Stack gap={6}>
      <Group justify="space-between" gap="xs" wrap="nowrap">
        <div>
          <Group gap="xs">
            <Text fw={550}>{owner === service ? rule : `${owner}/${rule}`}</Text>
            {shadow && <Badge color="yellow">Shadow</Badge>}
          </Group>
          <Detail>{terms}</Detail>
        </div>
        <Group gap="sm" justify="flex-end">
          <Text fw={550}>
            {whole(remaining)} of {whole(burst)} left
          </Text>
          <OverrideButton caller={caller} rule={rule} owner={owner} />
        </Group>
      </Group>
      <Progress
        aria-label={`Left under ${rule}`}
        size="sm"
        color="river.5"
        value={burst === 0 ? 0 : (100 * remaining) / burst}
      />
    </Stack>
  );
}
