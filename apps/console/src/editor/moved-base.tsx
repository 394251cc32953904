import { Alert, Button, Code, Group, Radio, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconGitMerge } from '@tabler/icons-react';
import {
  mergeComments,
  mergeDocuments,
  shortFingerprint,
  toYaml,
  type MergeConflict,
  type MergeSide,
} from '@weir/policy';
import { useMemo, useState, type ReactNode, type Ref } from 'react';
import type { Base, CheckedDraft, Draft } from './draft/draft';
import classes from './editor.module.css';

interface MovedBaseProps {
  draft: Draft;
  checked: CheckedDraft;
  live: Base;
  onChange: (draft: Draft) => void;
  ref: Ref<HTMLDivElement>;
}

/** Another version went live under the draft, and proposing it as it is would undo that one unseen. */
export function MovedBase({ draft, checked, live, onChange, ref }: MovedBaseProps): ReactNode {
  const { document, comments } = checked;
  const [choices, setChoices] = useState(new Map<string, MergeSide>());
  const merged = useMemo(
    () => document && mergeDocuments(draft.base?.document, document, live.document, choices),
    [draft.base, document, live, choices],
  );
  const data = merged?.document ?? merged?.data;

  function bringIn(): void {
    if (!data) return;
    const mergedComments = mergeComments(draft.base ?? undefined, { document, comments }, live, data);
    onChange({ ...draft, base: live, content: { data, comments: mergedComments } });
  }

  return (
    <Alert
      ref={ref}
      tabIndex={-1}
      color="yellow"
      icon={<IconGitMerge />}
      title={`Version ${live.version} went live after this was begun`}
    >
      <Stack gap="sm">
        {!merged && <Text>Once your draft is valid, you can bring that version’s changes in.</Text>}
        {merged?.conflicts.length === 0 && <Text>Its changes and yours fit together.</Text>}
        {merged && merged.conflicts.length > 0 && (
          <Text>Settle each of these. All other changes of both are kept.</Text>
        )}
        {merged?.conflicts.map((conflict) => (
          <Conflict
            key={conflict.id}
            conflict={conflict}
            liveVersion={live.version}
            choice={choices.get(conflict.id)}
            onChoose={(side) => setChoices(new Map(choices).set(conflict.id, side))}
          />
        ))}
        {merged && (
          <Group>
            <Button size="xs" variant="default" disabled={!data} onClick={bringIn}>
              Bring its changes in
            </Button>
          </Group>
        )}
      </Stack>
    </Alert>
  );
}

interface ConflictProps {
  conflict: MergeConflict;
  liveVersion: number;
  choice: MergeSide | undefined;
  onChoose: (side: MergeSide) => void;
}

function Conflict({ conflict, liveVersion, choice, onChoose }: ConflictProps): ReactNode {
  if ((conflict.proposed ?? conflict.live) === undefined) {
    return <Text>{conflict.text} You can mend that once they are in your draft.</Text>;
  }
  const labels: [MergeSide, string][] = [
    ['proposed', 'Yours'],
    ['live', `Version ${liveVersion}’s`],
  ];
  return (
    <Radio.Group
      label={conflict.text.replace('the proposal', 'your draft')}
      value={choice ?? null}
      onChange={(side) => onChoose(side)}
    >
      <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="xs" mt={6}>
        {labels.map(([side, label]) => (
          <Stack key={side} gap={6}>
            <Radio value={side} label={label} />
            <Code block className={classes.side}>
              {describeValue(conflict[side])}
            </Code>
          </Stack>
        ))}
      </SimpleGrid>
    </Radio.Group>
  );
}

function describeValue(value: unknown): string {
  return value === undefined ? '(removed)' : shortFingerprint(toYaml(value as object)).trimEnd();
}
