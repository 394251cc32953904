import { createContext, use, useEffect, useEffectEvent, useState, type ReactNode } from 'react';

const HoldContext = createContext<((holds: boolean) => void) | undefined>(undefined);

/**
 * Renders `value`, but keeps it as it was while a dialog inside is open. So a refresh can neither take the dialog away
 * nor change what it is about.
 */
export function Held<T>({ value, children }: { value: T; children: (value: T) => ReactNode }): ReactNode {
  const [held, setHeld] = useState<{ value: T }>();
  return (
    <HoldContext value={(holds) => setHeld(holds ? { value } : undefined)}>
      {children(held ? held.value : value)}
    </HoldContext>
  );
}

/** Holds the value of the nearest `Held`. */
export function useHold(holds: boolean): void {
  const setHolds = use(HoldContext);
  const hold = useEffectEvent((value: boolean) => setHolds?.(value));
  useEffect(() => {
    if (!holds) return undefined;
    hold(true);
    return () => hold(false);
  }, [holds]);
}
