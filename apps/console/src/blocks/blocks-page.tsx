import { IconBan } from '@tabler/icons-react';
import { customerRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { refreshMs, usePaged } from '../api/queries';
import { CallerLink } from '../callers/caller-link';
import { useCallerSearch } from '../customers/caller-search';
import { useSession } from '../shell/session';
import { Detail } from '../ui/cells';
import { PagedTable } from '../ui/data-table';
import { SearchFilter } from '../ui/filters';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { Empty, NoMatches } from '../ui/states';
import { Time } from '../ui/time';
import { BlockButton } from './block-button';
import { UnblockButton } from './unblock-button';

export function BlocksPage(): ReactNode {
  const { tenant } = useSession();
  const searchFilter = useCallerSearch();
  const [search] = searchFilter;
  const blocks = usePaged(
    customerRoutes.searchBlocks,
    { params: { tenant }, query: {}, body: { search } },
    { refetchInterval: refreshMs },
  );
  return (
    <Page
      title="Blocks"
      description="Callers that every service refuses until their block ends."
      actions={<BlockButton button={{ leftSection: <IconBan size={16} /> }} />}
    >
      <SearchFilter label="Search callers" filter={searchFilter} />
      <Panel flush>
        <PagedTable
          label="Blocks"
          query={blocks}
          rowKey={({ caller }) => caller}
          empty={
            search ? (
              <NoMatches />
            ) : (
              <Empty
                icon={IconBan}
                title="Nobody is blocked"
                description="Block an address, a range, a user, a key or an account when it can’t wait for a review."
              />
            )
          }
          columns={[
            { title: 'Caller', cell: ({ caller }) => <CallerLink caller={caller} /> },
            {
              title: 'Reason',
              cell: ({ reason, createdBy, createdAt }) => (
                <>
                  {reason}
                  <Detail>
                    {createdBy}, <Time at={createdAt} />
                  </Detail>
                </>
              ),
            },
            { title: 'Lifts', cell: ({ until }) => <Time at={until} /> },
            {
              title: 'Actions',
              actions: true,
              cell: ({ caller }) => <UnblockButton caller={caller} />,
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
