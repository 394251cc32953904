import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { CenteredPage } from '../auth/centered-page';

export function NotFound(): ReactNode {
  return (
    <CenteredPage title="No such page" description="The address may be mistyped, or cut short.">
      <Button component={Link} to="/">
        Go to the start
      </Button>
    </CenteredPage>
  );
}

/** The router's error boundary. The usual cause is a script that failed to load after an upgrade. */
export function ErrorPage(): ReactNode {
  return (
    <CenteredPage
      title="This page couldn’t be shown"
      description="Weir may have been upgraded, or the connection lost."
    >
      <Button onClick={() => location.reload()}>Reload</Button>
    </CenteredPage>
  );
}
