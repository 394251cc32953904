import { Code, Text } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ApiToken, IssuedToken } from '@weir/contracts';
import type { ReactNode } from 'react';
import type { PagedQuery } from '../api/queries';
import { describeRole } from '../members/roles';
import type { ActionButtonProps } from '../ui/action-button';
import { Detail, Dimmed, Named, Status } from '../ui/cells';
import { PagedTable } from '../ui/data-table';
import { DialogButton, rowButton } from '../ui/dialog-button';
import { ChoiceField, Field, type Entered } from '../ui/form';
import { Snippet } from '../ui/snippet';
import { Time } from '../ui/time';

const lifetimes = [
  { value: '30', label: '30 days' },
  { value: '90', label: '90 days' },
  { value: '365', label: 'A year' },
  { value: '1095', label: 'Three years' },
];

interface NewTokenProps {
  button?: ActionButtonProps;
  create: (basics: { name: string; expiresInDays: number }, entered: Entered) => Promise<IssuedToken>;
  /** Further fields. */
  children?: ReactNode;
}

export function NewToken({ button, create, children }: NewTokenProps): ReactNode {
  return (
    <DialogButton
      label="New token"
      button={{ leftSection: <IconPlus size={16} />, ...button }}
      title="New token"
      submitLabel="Make token"
      send={(entered) =>
        create({ name: entered('name'), expiresInDays: Number(entered('expiresInDays')) }, entered)
      }
      reveal={({ token }) => (
        <>
          <Text>
            Copy it now: it is never shown again. The <Code>weir</Code> command reads it from{' '}
            <Code>WEIR_TOKEN</Code>.
          </Text>
          <Snippet>{token}</Snippet>
        </>
      )}
    >
      <Field name="name" label="Name" description="What will use it" data-autofocus />
      {children}
      <ChoiceField name="expiresInDays" label="Expires after" data={lifetimes} defaultValue="365" />
    </DialogButton>
  );
}

interface TokenTableProps {
  query: PagedQuery<ApiToken>;
  revoke: (id: string) => Promise<void>;
  empty: ReactNode;
}

export function TokenTable({ query, revoke, empty }: TokenTableProps): ReactNode {
  return (
    <PagedTable
      label="Tokens"
      query={query}
      rowKey={({ id }) => id}
      empty={empty}
      columns={[
        {
          title: 'Name',
          cell: ({ name, role, tenant, endedIn }) => (
            <Named
              name={name}
              detail={
                role ? describeRole({ role, tenant }) : endedIn.length > 0 && `Ended in ${endedIn.join(', ')}`
              }
            />
          ),
        },
        { title: 'Made', cell: (token) => <Made {...token} /> },
        {
          title: 'Last used',
          cell: ({ lastUsedAt }) => (lastUsedAt ? <Time at={lastUsedAt} /> : <Dimmed>Never</Dimmed>),
        },
        {
          title: 'Expires',
          cell: ({ expiresAt }) =>
            Date.parse(expiresAt) > Date.now() ? (
              <Time at={expiresAt} />
            ) : (
              <Status tone="bad">Expired</Status>
            ),
        },
        {
          title: 'Actions',
          actions: true,
          cell: ({ id, name, role }) => (
            <DialogButton
              danger
              label="Revoke"
              button={rowButton}
              title={`Revoke ${name}?`}
              send={() => revoke(id)}
            >
              <Text>Whatever uses this token is refused from now on.</Text>
              {role === 'admin' && (
                <Text>Unless {name} has another admin token, its webhooks are paused.</Text>
              )}
            </DialogButton>
          ),
        },
      ]}
    />
  );
}

function Made({ role, createdAt, createdBy }: ApiToken): ReactNode {
  return (
    <>
      <Time at={createdAt} />
      {role && <Detail>by {createdBy ? createdBy.email : 'WEIR_ADMIN_TOKEN'}</Detail>}
      {createdBy?.stillAdmin === false && <Status tone="bad">No longer an admin</Status>}
    </>
  );
}
