import { Alert, Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { webhookRoutes, type Webhook } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { call } from '../api/client';
import { useApi } from '../api/queries';
import { useSend } from '../api/use-send';
import { tenantPath } from '../shell/paths';
import { useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { DialogButton } from '../ui/dialog-button';
import { Facts } from '../ui/facts';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { whole } from '../usage/numbers';
import { DeliveriesPanel, WATCH_MS } from './deliveries-panel';
import { eventLabels } from './event-labels';
import { WebhookState } from './webhook-state';

export function WebhookPage(): ReactNode {
  const { tenant = '', id = '' } = useParams();
  const query = useApi(webhookRoutes.getWebhook, { params: { tenant, id } }, { refetchInterval: WATCH_MS });
  return (
    <Page
      title={query.data ? query.data.name || query.data.host : 'Webhook'}
      trail={[{ label: 'Webhooks', to: tenantPath(tenant, 'webhooks') }]}
      actions={query.data && <Actions {...query.data} />}
    >
      <Loaded query={query}>
        {(webhook) => (
          <>
            <Warnings {...webhook} />
            <Panel>
              <Facts
                facts={{
                  State: <WebhookState {...webhook} />,
                  'Sends to': `${webhook.host}, as ${webhook.format === 'slack' ? 'Slack messages' : 'JSON'}`,
                  When: webhook.events.map((type) => eventLabels[type]).join(' · '),
                }}
              />
            </Panel>
            <DeliveriesPanel params={{ tenant, id }} isPaused={webhook.state === 'paused'} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Warnings({ state, failingSince, lost }: Webhook): ReactNode {
  return (
    <>
      {state === 'paused' && (
        <Alert color="yellow">
          Nothing is sent, since whoever answered for this webhook stopped being an admin. Events wait for a
          day.
        </Alert>
      )}
      {state === 'failing' && failingSince && (
        <Alert color="red">
          The receiver began to fail <Time at={failingSince} />. Events are tried again for a day.
        </Alert>
      )}
      {lost > 0 && (
        <Alert color="yellow">
          Events that never reached this receiver, since their day ran out or the queue was full:{' '}
          {whole(lost)}.
        </Alert>
      )}
    </>
  );
}

function Actions({ id, name, host, state, createdBy }: Webhook): ReactNode {
  const { tenant } = useSession();
  const navigate = useNavigate();
  const params = { tenant, id };
  const test = useSend({
    mutationFn: () => call(webhookRoutes.testWebhook, { params }),
    onSuccess: () => notifications.show({ message: 'A test is queued. Its result shows under Deliveries.' }),
    onError: ({ message }) => notifications.show({ color: 'red', message }),
  });
  return (
    <>
      {state === 'paused' ? (
        <DialogButton
          label="Resume"
          title={`Resume ${name || host}?`}
          send={() => call(webhookRoutes.resumeWebhook, { params })}
        >
          <Text>
            Events go to {host} again, at the URL that {createdBy} chose. If they can still read what arrives
            there, remove this webhook and add another.
          </Text>
        </DialogButton>
      ) : (
        <ActionButton loading={test.isPending} onClick={() => test.mutate()}>
          Send a test
        </ActionButton>
      )}
      <DialogButton
        danger
        label="Remove"
        button={{ variant: 'default' }}
        title={`Remove ${name || host}?`}
        send={() => call(webhookRoutes.deleteWebhook, { params })}
        onDone={() => void navigate(tenantPath(tenant, 'webhooks'))}
      >
        <Text>It gets no more events, including those that are waiting. Its deliveries are forgotten.</Text>
      </DialogButton>
    </>
  );
}
