import { Text } from '@mantine/core';
import { BLOCK_KINDS, customerRoutes } from '@weir/contracts';
import { describeDuration } from '@weir/policy';
import type { ReactNode } from 'react';
import { call } from '../api/client';
import { CallerField, resolveTyped } from '../callers/caller-field';
import { notifyDelivery } from '../fleet/notify-delivery';
import { useSession } from '../shell/session';
import type { ActionButtonProps } from '../ui/action-button';
import { Mono } from '../ui/cells';
import { DialogButton } from '../ui/dialog-button';
import { ChoiceField, Field } from '../ui/form';

const hourMs = 3_600_000;
const durations = [0.25, 1, 6, 24, 7 * 24, 30 * 24, 365 * 24].map((hours) => ({
  value: String(hours * hourMs),
  label: describeDuration(hours * hourMs),
}));

interface BlockButtonProps {
  /** Such as `user:alice`. Without it the dialog asks. */
  caller?: string;
  button?: ActionButtonProps;
}

export function BlockButton({ caller, button }: BlockButtonProps): ReactNode {
  const { tenant, whyNot } = useSession();
  return (
    <DialogButton
      danger
      label={caller ? 'Block' : 'Block a caller'}
      button={{ ...button, whyNot: whyNot('block') }}
      title="Block a caller"
      submitLabel="Block"
      onDone={() => void notifyDelivery({ tenant }, 'The caller is blocked.')}
      send={async (entered, confirmed) =>
        call(customerRoutes.block, {
          params: { tenant },
          body: {
            caller: caller ?? (await resolveTyped(tenant, entered('caller'), BLOCK_KINDS)),
            reason: entered('reason'),
            until: new Date(Date.now() + Number(entered('until'))).toISOString(),
            askIfRisky: !confirmed,
          },
        })
      }
    >
      <Text>
        Every service of {tenant} answers {caller ? <Mono>{caller}</Mono> : 'them'} with 403, within a second
        and without review.
      </Text>
      {!caller && <CallerField kinds={BLOCK_KINDS} placeholder="ip:203.0.113.0/24" data-autofocus />}
      <Field name="reason" label="Reason" data-autofocus />
      <ChoiceField name="until" label="Lifts by itself after" data={durations} defaultValue={hourMs} />
    </DialogButton>
  );
}
