import { Alert, Text } from '@mantine/core';
import { customerRoutes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/client';
import { useApi } from '../api/queries';
import { notifyDelivery } from '../fleet/notify-delivery';
import { useSession } from '../shell/session';
import { Mono } from '../ui/cells';
import { DialogButton, rowButton } from '../ui/dialog-button';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';

export function UnblockButton({ caller }: { caller: string }): ReactNode {
  const { tenant, whyNot } = useSession();
  return (
    <DialogButton
      label="Unblock"
      button={{ ...rowButton, whyNot: whyNot('block') }}
      title="Lift this block now?"
      send={() => call(customerRoutes.unblock, { params: { tenant, caller } })}
      onDone={() => void notifyDelivery({ tenant }, 'The block is lifted.')}
    >
      <OtherBlocks caller={caller} />
    </DialogButton>
  );
}

function OtherBlocks({ caller }: { caller: string }): ReactNode {
  const { tenant } = useSession();
  const query = useApi(customerRoutes.listBlocks, { params: { tenant }, query: { covering: caller } });
  return (
    <Loaded query={query}>
      {({ items }) => {
        const others = items.filter((block) => block.caller !== caller);
        return others.length === 0 ? (
          <Text>
            No other block covers <Mono>{caller}</Mono>.
          </Text>
        ) : (
          <Alert color="yellow" role="note">
            <Mono>{caller}</Mono> stays blocked all the same:
            {others.map((block) => (
              <Text key={block.caller} mt={4}>
                <Mono>{block.caller}</Mono> covers it, and lifts <Time at={block.until} />.
              </Text>
            ))}
          </Alert>
        );
      }}
    </Loaded>
  );
}
