import { Modal, type ModalProps } from '@mantine/core';
import { useIsMutating } from '@tanstack/react-query';
import { createContext, useId, type ReactNode } from 'react';
import { useHold } from './held';

/** Tells a form about the dialog that it is in. */
export const DialogContext = createContext<{ mutationKey: string[]; opened: boolean } | undefined>(undefined);

/** A modal for a form. It stays open while the form awaits its answer, which may be an error or a token. */
export function Dialog({ opened, onClose, children, ...props }: ModalProps): ReactNode {
  const mutationKey = [useId()];
  const isSending = useIsMutating({ mutationKey }) > 0;
  useHold(opened);
  return (
    <Modal
      {...props}
      opened={opened}
      onClose={() => isSending || onClose()}
      closeButtonProps={{ 'aria-label': 'Close', disabled: isSending }}
      // A stray click must not lose what was typed.
      closeOnClickOutside={false}
    >
      <DialogContext value={{ mutationKey, opened }}>{children}</DialogContext>
    </Modal>
  );
}
