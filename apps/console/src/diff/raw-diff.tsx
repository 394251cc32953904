import { Text } from '@mantine/core';
import type { VersionDiff } from '@weir/contracts';
import { useMemo, type ReactNode } from 'react';
import classes from './diff.module.css';
import { diffLines } from './lines';

const elements = { added: 'ins', removed: 'del', same: 'span', gap: 'span' } as const;

interface RawDiffProps {
  before: unknown;
  after: unknown;
  comments?: VersionDiff['yamlComments'];
}

export function RawDiff({ before, after, comments }: RawDiffProps): ReactNode {
  const lines = useMemo(() => diffLines(before, after, comments), [before, after, comments]);
  if (lines.length === 0) {
    return (
      <Text p="md" c="dimmed">
        The two are the same, line for line.
      </Text>
    );
  }
  return (
    <div className={classes.lines}>
      {lines.map(({ kind, text }, index) => {
        const Line = elements[kind];
        return (
          <Line key={index} className={kind === 'gap' ? classes.gap : undefined}>
            {text}
          </Line>
        );
      })}
    </div>
  );
}
