import { Alert, Text } from '@mantine/core';
import { authRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/client';
import { switchSession, useApi } from '../api/queries';
import { Field, Form } from '../ui/form';
import { CenteredPage } from './centered-page';

export function SignIn(): ReactNode {
  const setup = useApi(authRoutes.getSetup, {});
  return (
    <CenteredPage title="Sign in">
      {setup.data?.needed && (
        <Alert role="note" title="Weir has no admin yet">
          To become the first, open the one-time link that Weir printed as it started. If you have lost it, a
          restart prints a new one.
        </Alert>
      )}
      <Form
        wide
        submitLabel="Sign in"
        send={(entered) =>
          call(authRoutes.signIn, { body: { email: entered('email'), password: entered('password') } })
        }
        onDone={switchSession}
      >
        <Field name="email" label="Email" inputMode="email" autoComplete="username" autoFocus />
        <Field name="password" label="Password" type="password" autoComplete="current-password" />
      </Form>
      <Text size="xs" c="dimmed" ta="center">
        Forgot your password? An admin can make you a reset link.
      </Text>
    </CenteredPage>
  );
}
