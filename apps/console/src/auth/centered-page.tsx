import { Center, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Logo } from '../shell/logo';
import { Panel } from '../ui/panel';
import classes from './centered-page.module.css';

interface CenteredPageProps {
  title: string;
  description?: ReactNode;
  children?: ReactNode;
}

/** The layout of pages without a sidebar, such as sign-in and errors. */
export function CenteredPage({ title, description, children }: CenteredPageProps): ReactNode {
  return (
    <main className={classes.page}>
      <title>{`${title} · Weir`}</title>
      <svg className={classes.background} viewBox="0 0 100 40" preserveAspectRatio="none" aria-hidden>
        {[0, 7, 14].map((depth) => (
          <path key={depth} d={`M0 ${depth}H${66 - depth / 2}c9 0 7 18 17 18H100V40H0z`} />
        ))}
      </svg>
      <Center>
        <Logo />
      </Center>
      <Panel>
        <Stack p="sm">
          <div>
            <Title fz="xl">{title}</Title>
            {description && (
              <Text c="dimmed" mt={4}>
                {description}
              </Text>
            )}
          </div>
          {children}
        </Stack>
      </Panel>
    </main>
  );
}
