import { Button, EmptyState, Skeleton, Stack } from '@mantine/core';
import { IconAlertTriangle, IconSearch, type Icon } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/client';

export function Loading(): ReactNode {
  return (
    <Stack p="md" role="status" aria-label="Loading" aria-busy>
      {['45%', '80%', '65%'].map((width) => (
        <Skeleton key={width} height={14} width={width} />
      ))}
    </Stack>
  );
}

interface EmptyProps {
  icon: Icon;
  title: string;
  description?: ReactNode;
  color?: string;
  /** What to do about it. */
  children?: ReactNode;
}

export function Empty({ icon: Picture, children, ...props }: EmptyProps): ReactNode {
  return (
    <EmptyState variant="light" size="sm" py={48} px="md" icon={<Picture stroke={1.5} />} {...props}>
      {children && (
        <EmptyState.Actions maw="100%" mt="xs">
          {children}
        </EmptyState.Actions>
      )}
    </EmptyState>
  );
}

export function NoMatches(): ReactNode {
  return <Empty icon={IconSearch} color="gray" title="Nothing matches" description="Try a wider search." />;
}

function Failed({ error, onRetry }: { error: Error; onRetry: () => void }): ReactNode {
  const isRefusal = error instanceof ApiError && error.isRefusal;
  return (
    <div role="alert">
      <Empty
        icon={IconAlertTriangle}
        color={isRefusal ? 'gray' : 'red'}
        title={isRefusal ? 'This can’t be shown' : 'This didn’t load'}
        description={error.message}
      >
        {!isRefusal && (
          <Button variant="default" onClick={onRetry}>
            Try again
          </Button>
        )}
      </Empty>
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or else its loading or failed state. */
export function Loaded<T>({ query, children }: LoadedProps<T>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} onRetry={() => void query.refetch()} /> : <Loading />;
}
