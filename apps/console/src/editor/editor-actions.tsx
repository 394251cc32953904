import { Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { concealComments, sameComments, sameDocument, type Problem } from '@weir/policy';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { versionPath } from '../shell/paths';
import { useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { DialogButton } from '../ui/dialog-button';
import type { CheckedDraft } from './draft/draft';
import type { DraftState } from './draft/use-draft';
import type { Submission } from './submit';
import { SubmitDialog } from './submit-dialog';

interface EditorActionsProps {
  state: DraftState;
  /** Why the draft can't be submitted, whatever it holds. */
  obstacle: string | undefined;
  /** Why it can be proposed, but not published yet. */
  publishObstacle: string | undefined;
  /** Checks the draft as it is this moment. The result on screen waits for a pause in the typing. */
  checkNow: () => CheckedDraft;
  onProblem: (problem: Problem) => void;
}

export function EditorActions({
  state,
  obstacle,
  publishObstacle,
  checkNow,
  onProblem,
}: EditorActionsProps): ReactNode {
  const { whyNot } = useSession();
  const navigate = useNavigate();
  const [submission, setSubmission] = useState<Submission>();
  const { base } = state.draft;
  const mayPublish = whyNot('publishUnreviewed') === undefined;
  const reason = whyNot('propose') ?? obstacle;

  function submit(publish: boolean): void {
    const { document, comments: typed, problems } = checkNow();
    if (problems[0]) onProblem(problems[0]);
    if (!document) return;
    const comments = concealComments(typed, document, base?.document);
    if (base && sameDocument(base.document, document) && sameComments(base.comments, comments)) {
      notifications.show({ message: `Nothing differs from version ${base.version} yet.` });
    } else setSubmission({ document, comments, base, publish });
  }

  return (
    <>
      {state.status !== 'untouched' && (
        <DialogButton
          label="Discard…"
          button={{ variant: 'subtle', color: 'gray' }}
          title="Discard your draft?"
          submitLabel="Discard"
          danger
          send={() => Promise.resolve(state.discard())}
        >
          <Text>Your changes are lost. No version is touched.</Text>
        </DialogButton>
      )}
      <ActionButton variant={mayPublish ? 'default' : 'filled'} whyNot={reason} onClick={() => submit(false)}>
        Propose…
      </ActionButton>
      {mayPublish && (
        <ActionButton whyNot={reason ?? publishObstacle} onClick={() => submit(true)}>
          Publish…
        </ActionButton>
      )}
      {submission && (
        <SubmitDialog
          submission={submission}
          onClose={() => setSubmission(undefined)}
          onDone={(version) => {
            state.discard();
            void navigate(versionPath(version));
          }}
        />
      )}
    </>
  );
}
