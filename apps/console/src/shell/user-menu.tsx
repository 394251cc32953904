import {
  Avatar,
  Menu,
  Text,
  UnstyledButton,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconBook2, IconLogout, IconMoon, IconSun, IconUser } from '@tabler/icons-react';
import { authRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { ApiError, call } from '../api/client';
import { switchSession } from '../api/queries';
import { tenantPath } from './paths';
import { useSession } from './session';
import classes from './shell.module.css';

export function signOut(): void {
  call(authRoutes.signOut, {}).then(
    () => switchSession(null),
    (error: Error) => {
      const hadEnded = error instanceof ApiError && error.status === 401;
      if (hadEnded) switchSession(null);
      else notifications.show({ color: 'red', title: 'You are still signed in', message: error.message });
    },
  );
}

export function UserMenu(): ReactNode {
  const { me, tenant } = useSession();
  const { toggleColorScheme } = useMantineColorScheme();
  const dark = useComputedColorScheme() === 'dark';
  const role = me.memberships.find((membership) => membership.tenant === tenant)?.role;
  return (
    <Menu position="top-start" width="target">
      <Menu.Target>
        <UnstyledButton className={classes.link}>
          <Avatar name={me.name} color="river" size={30} aria-hidden />
          <Text span miw={0}>
            <Text span display="block" fw={550} truncate>
              {me.name}
            </Text>
            <Text span display="block" size="xs" c="dimmed">
              {role}
            </Text>
          </Text>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item component={Link} to={tenantPath(tenant, 'account')} leftSection={<IconUser size={16} />}>
          Account
        </Menu.Item>
        <Menu.Item
          onClick={toggleColorScheme}
          leftSection={dark ? <IconSun size={16} /> : <IconMoon size={16} />}
        >
          {dark ? 'Light theme' : 'Dark theme'}
        </Menu.Item>
        <Menu.Item component="a" href="/api/docs" leftSection={<IconBook2 size={16} />}>
          API reference
        </Menu.Item>
        <Menu.Item onClick={signOut} leftSection={<IconLogout size={16} />}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
