import { Alert } from '@mantine/core';
import { notifyManager } from '@tanstack/react-query';
import { IconPlugConnectedX } from '@tabler/icons-react';
import { useSyncExternalStore, type ReactNode } from 'react';
import { queryClient } from '../api/queries';

const cache = queryClient.getQueryCache();
const subscribe = (listener: () => void): (() => void) => cache.subscribe(notifyManager.batchCalls(listener));

function refreshFailure(): string | undefined {
  const failing = cache
    .findAll({ type: 'active' })
    .find(({ state }) => state.error && state.data !== undefined);
  return failing?.state.error?.message;
}

/** Warns that a refresh has failed, since the screen keeps showing its last data as if it were current. */
export function StaleWarning(): ReactNode {
  const failure = useSyncExternalStore(subscribe, refreshFailure);
  if (!failure) return null;
  return (
    <Alert color="red" mb="lg" icon={<IconPlugConnectedX />} title="What you see may be out of date">
      {failure}
    </Alert>
  );
}
