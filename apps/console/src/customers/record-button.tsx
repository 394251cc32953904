import { Text } from '@mantine/core';
import { RECORD_KINDS, saveCallers, type CallerRecordView } from '@weir/contracts';
import { parseMoment } from '@weir/policy';
import type { ReactNode } from 'react';
import { ApiError, call } from '../api/client';
import { CallerField, resolveTyped } from '../callers/caller-field';
import { useSession } from '../shell/session';
import type { ActionButtonProps } from '../ui/action-button';
import { Mono } from '../ui/cells';
import { DialogButton } from '../ui/dialog-button';
import { Field, type Entered } from '../ui/form';

function problemAt(path: string, message: string): ApiError {
  return new ApiError(message, 400, undefined, [{ path, message }]);
}

function readEnd(typed: string): string | undefined {
  if (!typed.trim()) return undefined;
  const reading = parseMoment(typed);
  if (reading.problem !== undefined) throw problemAt('until', reading.problem);
  return new Date(reading.value).toISOString();
}

/** Edits `record`, or adds one. */
export function RecordButton({
  record,
  button,
}: {
  record?: CallerRecordView;
  button: ActionButtonProps;
}): ReactNode {
  const { tenant, whyNot } = useSession();

  async function save(entered: Entered): Promise<void> {
    // An emptied field is cleared. But who adds a caller that has a record hasn't seen it, and clears nothing.
    const blank = record ? null : undefined;
    const change = {
      caller: record?.caller ?? (await resolveTyped(tenant, entered('caller'), RECORD_KINDS)),
      plan: entered('plan').trim() || blank,
      account: entered('account').trim() || blank,
      until: readEnd(entered('until')) ?? blank,
    };
    await saveCallers(call, tenant, [change]);
  }

  return (
    <DialogButton
      label={record ? 'Edit' : 'Add record'}
      button={{ ...button, whyNot: whyNot('editRecords') }}
      title={record ? 'Edit record' : 'Add a record'}
      submitLabel="Save"
      done="The record is saved."
      send={save}
    >
      {record ? (
        <Text>
          <Mono>{record.caller}</Mono>
        </Text>
      ) : (
        <CallerField kinds={RECORD_KINDS} placeholder="user:alice" data-autofocus />
      )}
      <Field
        name="plan"
        label="Plan"
        description="Without one, its account’s plan applies"
        defaultValue={record?.plan ?? ''}
        data-autofocus
      />
      <Field
        name="account"
        label="Account"
        description="Its keys and users share one count in rules by account"
        defaultValue={record?.account ?? ''}
      />
      <Field
        name="until"
        label="Ends"
        description="A date in UTC, or a time such as 2030-01-31T09:00Z"
        placeholder="Never"
        defaultValue={record?.until ?? ''}
      />
    </DialogButton>
  );
}
