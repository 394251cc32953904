import { createContext, use, useEffect, useEffectEvent } from 'react';

export const HoldRows = createContext<((holds: boolean) => void) | undefined>(undefined);

/** Keeps the rows of the table around it as they are, so that a refresh can't take away a row with its open dialog. */
export function useHeldRows(holds: boolean): void {
  const holdRows = use(HoldRows);
  const hold = useEffectEvent((value: boolean) => holdRows?.(value));
  useEffect(() => {
    if (!holds) return undefined;
    hold(true);
    return () => hold(false);
  }, [holds]);
}
