import { IconKey } from '@tabler/icons-react';
import { tokenRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/client';
import { usePaged } from '../api/queries';
import { enteredRole, RoleField } from '../members/roles';
import { useSession } from '../shell/session';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { Empty } from '../ui/states';
import { NewToken, TokenTable } from './tokens';

export function TokensPage(): ReactNode {
  const { me, tenant } = useSession();
  // A token for the whole installation belongs to no tenant, so the installation's admins are shown the tokens of all.
  const tokens = usePaged(tokenRoutes.listServiceTokens, { query: me.admin ? {} : { tenant } });
  return (
    <Page
      title="Tokens"
      description="For service accounts: CI, a billing system, a script. Your own tokens are on your account page."
      actions={
        <NewToken
          create={(basics, entered) =>
            call(tokenRoutes.createServiceToken, { body: { ...basics, tenant, role: enteredRole(entered) } })
          }
        >
          <RoleField defaultValue="owner" />
        </NewToken>
      }
    >
      <Panel flush>
        <TokenTable
          query={tokens}
          revoke={(id) => call(tokenRoutes.revokeServiceToken, { params: { id } })}
          empty={
            <Empty
              icon={IconKey}
              title="No tokens yet"
              description="With an owner’s token, CI can propose the quotas that you keep in git."
            />
          }
        />
      </Panel>
    </Page>
  );
}
