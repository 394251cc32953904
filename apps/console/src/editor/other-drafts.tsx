import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { IconFiles } from '@tabler/icons-react';
import { diffDocuments } from '@weir/policy';
import { useMemo, type ReactNode } from 'react';
import { DialogButton } from '../ui/dialog-button';
import { Time } from '../ui/time';
import { counted } from '../ui/wording';
import { checkDraft, type Draft } from './draft/draft';
import type { DraftEntry } from './draft/storage';
import type { DraftState } from './draft/use-draft';

/** Drafts from another tab, or begun from another version. */
export function OtherDrafts({ state }: { state: DraftState }): ReactNode {
  if (state.others.length === 0) return null;
  return (
    <Alert
      role="note"
      icon={<IconFiles />}
      py="sm"
      title={`You have ${counted(state.others.length, 'other draft')} in this browser`}
    >
      <Stack gap="xs">
        {state.others.map((entry) => (
          <OtherDraft key={entry.key} entry={entry} state={state} />
        ))}
      </Stack>
    </Alert>
  );
}

function summarise({ base, content }: Draft): string {
  const { document, problems } = checkDraft(content);
  if (!document) return `Has ${counted(problems.length, 'problem')}`;
  const [first, ...others] = diffDocuments(base?.document, document).changes;
  if (!first) return 'Changes nothing for callers';
  return others.length > 0 ? `${first.text}, and ${counted(others.length, 'more change')}` : first.text;
}

function OtherDraft({ entry, state }: { entry: DraftEntry; state: DraftState }): ReactNode {
  const { draft, editedAt } = entry;
  const summary = useMemo(() => summarise(draft), [draft]);
  return (
    <Group gap="xs">
      <Text flex="1 1 14rem" miw={0} lineClamp={2}>
        {summary}

        {draft.from && ` · from version ${draft.from}`}
        {editedAt > 0 && (
          <>
            {' '}
            · <Time at={new Date(editedAt).toISOString()} />
          </>
        )}
      </Text>
      <Button size="xs" variant="default" onClick={() => state.open(entry)}>
        Open it
      </Button>
      <DialogButton
        label="Discard it…"
        button={{ size: 'xs', variant: 'default' }}
        title="Discard that draft?"
        submitLabel="Discard"
        danger
        send={() => Promise.resolve(state.discard(entry))}
      >
        <Text>{summary}</Text>
      </DialogButton>
    </Group>
  );
}
