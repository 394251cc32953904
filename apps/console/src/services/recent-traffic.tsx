import { Anchor, Text } from '@mantine/core';
import type { ServiceSummary, Traffic } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { servicePath } from '../shell/paths';
import { Dimmed } from '../ui/cells';
import { counted } from '../ui/wording';
import { share } from '../usage/numbers';

export const TRAFFIC_MINUTES = 15;
/** From this share of refused requests on, a service stands out. */
const TROUBLE_SHARE = 0.1;

export function RecentTraffic({
  service: { tenant, name },
  traffic,
}: {
  service: ServiceSummary;
  traffic: Traffic;
}): ReactNode {
  const totals = traffic.items.find(({ service }) => service === name);
  if (!totals) return <Dimmed>No requests</Dimmed>;
  const { allowed, refused, blocked, unavailable } = totals;
  const requests = allowed + refused + blocked + unavailable;
  const isTrouble = unavailable > 0 || refused >= TROUBLE_SHARE * requests;
  const shares = [
    `${share(refused, requests)} refused`,
    blocked > 0 && `${share(blocked, requests)} blocked`,
    unavailable > 0 && `${share(unavailable, requests)} answered 503`,
  ];
  return (
    <>
      <Anchor
        component={Link}
        to={servicePath({ tenant, service: name }, `usage?minutes=${TRAFFIC_MINUTES}`)}
        c="inherit"
      >
        {counted(requests, 'request')}
      </Anchor>
      <Text size="xs" mt={2} c={isTrouble ? 'red' : 'dimmed'} fw={isTrouble ? 600 : undefined}>
        {shares.filter(Boolean).join(' · ')}
      </Text>
    </>
  );
}
