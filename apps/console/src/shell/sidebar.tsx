import { AppShell, Badge, NativeSelect, Stack, Text } from '@mantine/core';
import { versionRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { NavLink, useNavigate } from 'react-router';
import { refreshMs, useApi } from '../api/queries';
import { tenantPath } from './paths';
import { screens } from './screens';
import { useSession } from './session';
import classes from './shell.module.css';
import { UserMenu } from './user-menu';

export function Sidebar(): ReactNode {
  const { me, tenant, whyNot } = useSession();
  const navigate = useNavigate();
  const allowed = screens.filter(({ needs }) => !whyNot(needs));
  return (
    <>
      <NativeSelect
        aria-label="Tenant"
        value={tenant}
        data={me.memberships.map((membership) => membership.tenant)}
        onChange={({ target }) => void navigate(tenantPath(target.value))}
        leftSection={
          <Text span size="xs" c="dimmed" aria-hidden>
            Tenant
          </Text>
        }
        leftSectionWidth={58}
        leftSectionPointerEvents="none"
      />
      <AppShell.Section grow style={{ overflowY: 'auto' }} mx={-4} px={4} pb={4}>
        {[...new Set(allowed.map(({ group }) => group))].map((heading) => (
          <Stack key={heading} gap={2} mt="md">
            <Text size="xs" c="dimmed" px={10} pb={2}>
              {heading}
            </Text>
            {allowed
              .filter(({ group }) => group === heading)
              .map(({ path, label, icon: Picture }) => (
                <NavLink key={path} to={tenantPath(tenant, path)} className={classes.link}>
                  <Picture size={18} stroke={1.6} aria-hidden />
                  {label}
                  {path === 'reviews' && <OpenReviews />}
                </NavLink>
              ))}
          </Stack>
        ))}
      </AppShell.Section>
      <UserMenu />
    </>
  );
}

/** Counts those of every tenant, as the page lists them. */
function OpenReviews(): ReactNode {
  const { data } = useApi(
    versionRoutes.listReviews,
    { query: { limit: 20 } },
    { refetchInterval: 3 * refreshMs },
  );
  if (!data?.items.length) return null;
  return (
    <Badge ml="auto" variant="filled" radius="xl" px={7}>
      {data.items.length}
      {data.nextCursor && '+'}
    </Badge>
  );
}
