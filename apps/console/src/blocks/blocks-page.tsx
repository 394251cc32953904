import { Text } from '@mantine/core';
import { IconBan } from '@tabler/icons-react';
import { customerRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/client';
import { refreshMs, usePaged } from '../api/queries';
import { CallerLink } from '../callers/caller-link';
import { useCallerSearch } from '../customers/caller-search';
import { useSession } from '../shell/session';
import { Detail, Mono } from '../ui/cells';
import { PagedTable } from '../ui/data-table';
import { DialogButton, rowButton } from '../ui/dialog-button';
import { SearchFilter } from '../ui/filters';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { Empty, NoMatches } from '../ui/states';
import { Time } from '../ui/time';
import { BlockButton } from './block-button';

export function BlocksPage(): ReactNode {
  const { tenant, whyNot } = useSession();
  const searchFilter = useCallerSearch();
  const [search] = searchFilter;
  const blocks = usePaged(
    customerRoutes.listBlocks,
    { params: { tenant }, query: { search } },
    { refetchInterval: refreshMs },
  );
  return (
    <Page
      title="Blocks"
      description="Callers that every service turns away, until their block ends."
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
              cell: ({ caller }) => (
                <DialogButton
                  label="Unblock"
                  button={{ ...rowButton, whyNot: whyNot('block') }}
                  title="Lift this block now?"
                  send={() => call(customerRoutes.unblock, { params: { tenant, caller } })}
                >
                  <Text>
                    <Mono>{caller}</Mono> gets through again within a second.
                  </Text>
                </DialogButton>
              ),
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
