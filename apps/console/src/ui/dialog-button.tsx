import { Button, Group, Stack } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useState, type ReactNode } from 'react';
import { ActionButton, type ActionButtonProps } from './action-button';
import { Dialog } from './dialog';
import { Form, type FormProps } from './form';

interface DialogButtonProps<Result> extends Omit<
  FormProps<Result>,
  'submitLabel' | 'onCancel' | 'wide' | 'quiet'
> {
  label: string;
  button?: ActionButtonProps;
  title: string;
  /** By default the button's label. */
  submitLabel?: string;
  /** What a notification says afterwards. */
  done?: string;
  /** Keeps the dialog open on what is shown only once, such as a token. */
  reveal?: (result: Result) => ReactNode;
}

/** A button at the end of a table's row. */
export const rowButton = { variant: 'subtle', size: 'compact-sm', fw: 500 } satisfies ActionButtonProps;

/** A button that opens a form in a dialog. Outside a table, put it in a `Held` if its subject can change meanwhile. */
export function DialogButton<Result>(props: DialogButtonProps<Result>): ReactNode {
  const { label, button, title, submitLabel = label, done, reveal, onDone, ...form } = props;
  const [opened, setOpened] = useState(false);
  const [revealed, setRevealed] = useState<ReactNode>();
  const close = (): void => setOpened(false);

  function open(): void {
    setRevealed(undefined);
    setOpened(true);
  }

  function finish(result: Result): void {
    if (reveal) setRevealed(reveal(result));
    else close();
    if (done) notifications.show({ message: done });
    onDone?.(result);
  }

  return (
    <>
      <ActionButton {...button} onClick={open}>
        {label}
      </ActionButton>
      <Dialog opened={opened} onClose={close} title={title}>
        {revealed ? (
          <Stack>
            {revealed}
            <Group justify="flex-end">
              <Button onClick={close} autoFocus>
                Done
              </Button>
            </Group>
          </Stack>
        ) : (
          <Form {...form} submitLabel={submitLabel} onDone={finish} onCancel={close} />
        )}
      </Dialog>
    </>
  );
}
