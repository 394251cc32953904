import { IconInbox } from '@tabler/icons-react';
import { may, versionRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { refreshMs, usePaged } from '../api/queries';
import { useSession } from '../shell/session';
import { ChoiceFilter, useFilter } from '../ui/filters';
import { Page } from '../ui/page';
import { Empty } from '../ui/states';
import { VersionTable } from '../versions/version-table';

const states = { '': 'Everything open', proposed: 'To review', approved: 'To publish' };

export function ReviewsPage(): ReactNode {
  const { me, tenant } = useSession();
  const tenants = me.memberships.map(({ tenant: name }) => name).filter((name) => may(me, 'read', name));
  const [only] = useFilter('tenant');
  const [chosen] = useFilter('state');
  const state = chosen === 'proposed' || chosen === 'approved' ? chosen : undefined;
  const query = usePaged(
    versionRoutes.listReviews,
    { query: { tenant: only || undefined, state } },
    { refetchInterval: refreshMs },
  );
  return (
    <Page
      title="Reviews"
      description="Versions that wait for review, or to be published."
      actions={
        <>
          {tenants.length > 1 && (
            <ChoiceFilter
              name="tenant"
              aria-label="Filter by tenant"
              choices={{ '': 'All your tenants', ...Object.fromEntries(tenants.map((name) => [name, name])) }}
            />
          )}
          <ChoiceFilter name="state" aria-label="State" choices={states} />
        </>
      }
    >
      <VersionTable
        query={query}
        nameOf={({ tenant: owner, service, version }) =>
          `${owner === tenant ? '' : `${owner}/`}${service}, version ${version}`
        }
        empty={
          <Empty
            icon={IconInbox}
            title="Nothing is waiting"
            description="When somebody proposes a change to a quota, it shows here."
          />
        }
      />
    </Page>
  );
}
