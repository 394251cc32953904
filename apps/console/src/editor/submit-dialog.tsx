import { Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import type { VersionSummary } from '@weir/contracts';
import { diffDocuments } from '@weir/policy';
import { useMemo, useState, type ReactNode } from 'react';
import { DiffView } from '../diff/diff-view';
import { useSession } from '../shell/session';
import { Dialog } from '../ui/dialog';
import { Form, LongField } from '../ui/form';
import classes from './editor.module.css';
import { Submitter, type Outcome, type Submission } from './submit';

interface SubmitDialogProps {
  submission: Submission;
  onDone: (version: VersionSummary) => void;
  onClose: () => void;
}

export function SubmitDialog({ submission, onDone, onClose }: SubmitDialogProps): ReactNode {
  const { document, comments, base, publish } = submission;
  const { me, tenant } = useSession();
  const [submitter] = useState(() => new Submitter({ tenant, service: document.service }, me.id, submission));
  const diff = useMemo(
    () => ({
      ...diffDocuments(base?.document, document),
      before: base?.document ?? null,
      after: document,
      yamlComments: { before: base?.comments ?? [], after: comments },
    }),
    [base, document, comments],
  );

  function finish({ version, failure }: Outcome): void {
    const title = `Version ${version.version} is saved, but not published`;
    if (failure) notifications.show({ color: 'red', title, message: failure, autoClose: false });
    onDone(version);
  }

  const verb = publish ? 'Publish' : 'Propose';
  return (
    <Dialog opened size="xl" title={`${verb} a version of ${document.service}`} onClose={onClose}>
      <Form
        submitLabel={verb}
        send={(entered) => submitter.send(entered('message'))}
        onDone={finish}
        onCancel={onClose}
      >
        <div className={classes.diff} tabIndex={0} role="group" aria-label="What changes">
          <DiffView title={base ? `Changes from version ${base.version}` : 'What it brings'} diff={diff} />
        </div>
        <LongField name="message" label="Message" placeholder="Why this change?" data-autofocus />
        <Text c="dimmed">
          {publish
            ? 'It goes live at once. The audit log shows that nobody reviewed it.'
            : 'Nothing changes for callers until it is approved and published.'}
        </Text>
      </Form>
    </Dialog>
  );
}
