import { useMutation, type UseMutationOptions, type UseMutationResult } from '@tanstack/react-query';
import { useRef } from 'react';

/** A mutation that ignores `mutate` while it awaits an answer. `isPending` comes a render too late for a double click. */
export function useSend<Result, Input = void>(
  options: UseMutationOptions<Result, Error, Input>,
): UseMutationResult<Result, Error, Input> {
  const isSending = useRef(false);
  const mutation = useMutation({ ...options, onSettled: () => void (isSending.current = false) });
  return {
    ...mutation,
    mutate(...args) {
      if (isSending.current) return;
      isSending.current = true;
      mutation.mutate(...args);
    },
  };
}
