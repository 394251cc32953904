import { Group, Text } from '@mantine/core';
import { IconAlertTriangle, IconCircleCheck, IconCircleDashed, IconClock } from '@tabler/icons-react';
import { shortFingerprint } from '@weir/policy';
import type { ClipboardEvent, ReactNode } from 'react';

export function Dimmed({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text span inherit c="dimmed">
      {children}
    </Text>
  );
}

/** A cell's second line. */
export function Detail({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="xs" c="dimmed" mt={2}>
      {children}
    </Text>
  );
}

/** Text that machines read: a path, a caller, a node's id. Fingerprints are cut short, and are copied whole. */
export function Mono({
  children,
  shown = shortFingerprint(children),
}: {
  children: string;
  shown?: string;
}): ReactNode {
  function copyWhole(event: ClipboardEvent): void {
    if (getSelection()?.toString().trim() !== shown) return;
    event.clipboardData.setData('text/plain', children);
    event.preventDefault();
  }
  return (
    <Text
      span
      ff="monospace"
      fz="0.93em"
      title={shown === children ? undefined : children}
      onCopy={copyWhole}
    >
      {shown}
    </Text>
  );
}

const tones = {
  good: { icon: IconCircleCheck, color: 'green' },
  waiting: { icon: IconClock, color: 'yellow' },
  bad: { icon: IconAlertTriangle, color: 'red' },
  none: { icon: IconCircleDashed, color: 'gray' },
};

/** A state, shown by icon and text as well as by colour. */
export function Status({ tone, children }: { tone: keyof typeof tones; children: ReactNode }): ReactNode {
  const { icon: Picture, color } = tones[tone];
  return (
    <Group component="span" gap={6} wrap="nowrap" fz="sm">
      <Picture size={16} color={`var(--mantine-color-${color}-text)`} style={{ flex: 'none' }} aria-hidden />
      <span>{children}</span>
    </Group>
  );
}

/** The cell that says what a row is about. */
export function Named({ name, detail }: { name: string; detail?: ReactNode }): ReactNode {
  return (
    <>
      <Text fw={550}>{name}</Text>
      {detail && <Detail>{detail}</Detail>}
    </>
  );
}
