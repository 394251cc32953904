import { AppShell, Box, Burger, Button, Container, Group } from '@mantine/core';
import { useLocalStorage } from '@mantine/hooks';
import { IconLock } from '@tabler/icons-react';
import { defaultTenant } from '@weir/contracts';
import { Suspense, useEffect, useState, type ReactNode } from 'react';
import { Link, Navigate, Outlet, useLocation, useMatch, useParams } from 'react-router';
import { CenteredPage } from '../auth/centered-page';
import { SearchBox } from '../callers/search-box';
import { Page } from '../ui/page';
import { Empty, Loading } from '../ui/states';
import { Logo } from './logo';
import { tenantPath } from './paths';
import { screens } from './screens';
import { useSession } from './session';
import classes from './shell.module.css';
import { Sidebar } from './sidebar';
import { StaleWarning } from './stale-warning';
import { signOut } from './user-menu';

/** A dialog has a `header` too, and a page may have only one. Mantine takes this property, but has no type for it. */
const asSection = { component: 'section' };

function useLastTenant(): [string, (tenant: string) => void] {
  const [tenant, setTenant] = useLocalStorage({
    key: 'weir.v1.tenant',
    defaultValue: defaultTenant,
    getInitialValueInEffect: false,
    sync: false,
  });
  return [tenant, setTenant];
}

/** Leads to the tenant that was open last. */
export function Home(): ReactNode {
  const { memberships } = useSession().me;
  const [last] = useLastTenant();
  const membership = memberships.find(({ tenant }) => tenant === last) ?? memberships[0];
  if (membership) return <Navigate to={tenantPath(membership.tenant)} replace />;
  return (
    <CenteredPage
      title="No tenant yet"
      description="You are a member of no tenant. Ask an admin to invite you."
    >
      <Button variant="default" onClick={signOut}>
        Sign out
      </Button>
    </CenteredPage>
  );
}

export function TenantHome(): ReactNode {
  const { whyNot } = useSession();
  return <Navigate to={screens.find(({ needs }) => !whyNot(needs))?.path ?? 'account'} replace />;
}

export function Layout(): ReactNode {
  const { me, tenant, whyNot } = useSession();
  const [, remember] = useLastTenant();
  useEffect(() => remember(tenant), [remember, tenant]);
  // In a narrow window the menu covers the page, so it stays open only until the next navigation.
  const { key: visit } = useLocation();
  const { service, version } = useParams();
  const [menuVisit, setMenuVisit] = useState<string>();
  const menuOpen = menuVisit === visit;
  const screenPath = useMatch('/t/:tenant/:screen/*')?.params.screen;
  const screen = screens.find(({ path }) => path === screenPath);
  const refusal = screen && whyNot(screen.needs);

  if (!me.memberships.some((membership) => membership.tenant === tenant)) {
    return (
      <CenteredPage title="No such tenant" description="It doesn’t exist, or you are not one of its members.">
        <Button component={Link} to="/">
          Go to your tenants
        </Button>
      </CenteredPage>
    );
  }
  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 232, breakpoint: 'sm', collapsed: { mobile: !menuOpen } }}
    >
      <AppShell.Header {...asSection} aria-label="Top bar" className={classes.frame}>
        <Button component="a" href="#content" className={classes.skip}>
          Skip to content
        </Button>
        <Group h="100%" px={{ base: 'md', sm: 20 }} gap="sm" wrap="nowrap">
          <Box w={{ sm: 216, md: 240 }} flex="none">
            <Logo />
          </Box>
          <SearchBox key={tenant} />
          <Burger
            hiddenFrom="sm"
            ml="auto"
            aria-label="Menu"
            aria-expanded={menuOpen}
            size="sm"
            opened={menuOpen}
            onClick={() => setMenuVisit(menuOpen ? undefined : visit)}
          />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar
        className={classes.frame}
        p="sm"
        aria-label="Main"
        display={{ base: menuOpen ? 'flex' : 'none', sm: 'flex' }}
      >
        <Sidebar />
      </AppShell.Navbar>
      <AppShell.Main id="content">
        <Container size={1240} px={{ base: 'md', md: 40 }} py={{ base: 'lg', md: 32 }}>
          <StaleWarning />
          {refusal ? (
            <Page title={screen.label}>
              <Empty icon={IconLock} color="gray" title="Not open to your role" description={refusal} />
            </Page>
          ) : (
            // The key keeps the state of one tenant or service, such as a draft, from showing in another.
            <Suspense key={[tenant, service, version].join()} fallback={<Loading />}>
              <Outlet />
            </Suspense>
          )}
        </Container>
      </AppShell.Main>
    </AppShell>
  );
}
