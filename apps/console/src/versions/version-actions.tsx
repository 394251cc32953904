import { Text } from '@mantine/core';
import { versionRoutes, type VersionDiff, type VersionSummary } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import { useApi } from '../api/queries';
import { Changes, Warnings } from '../diff/diff-view';
import { notifyDelivery } from '../fleet/notify-delivery';
import { useService } from '../service/use-service';
import { servicePath, versionPath, type VersionRef } from '../shell/paths';
import { useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { DialogButton } from '../ui/dialog-button';
import { LongField } from '../ui/form';
import { Held } from '../ui/held';
import { Panel } from '../ui/panel';
import { Loaded } from '../ui/states';
import { isOpen, offersFor, rollbackTarget, type Step } from './steps';

interface StepDialog {
  label: string;
  title: string;
  body: ReactNode;
  done: string;
  /** Whether it is done only once the nodes have it. */
  goesLive?: boolean;
  send: (comment: string) => Promise<VersionSummary>;
}

/** What the dialogs show and act on. */
interface Subject {
  version: VersionSummary;
  diff: VersionDiff;
  /** 0 for none. */
  liveVersion: number;
}

function dialogsFor({
  version: summary,
  diff: { warnings },
  liveVersion,
}: Subject): Record<Step, StepDialog> {
  const { tenant, service, version, state } = summary;
  const params = { tenant, service, version };
  const to = rollbackTarget(summary) ?? version;
  const risks = warnings.length > 0 && (
    <Panel flush>
      <Warnings warnings={warnings} />
    </Panel>
  );
  const explained = (text: string, extra?: ReactNode): ReactNode => (
    <>
      <Text>{text}</Text>
      {extra}
    </>
  );
  return {
    approve: {
      label: 'Approve',
      title: `Approve version ${version}?`,
      body: explained('Nothing changes for callers until it is published.', risks),
      done: `Version ${version} is approved.`,
      send: (comment) => call(versionRoutes.approveVersion, { params, body: { comment } }),
    },
    reject: {
      label: 'Reject',
      title: `Reject version ${version}?`,
      body: explained(
        `${state === 'approved' ? 'This withdraws the approval. ' : ''}It can never be published, but its author can start a new version from it.`,
      ),
      done: `Version ${version} is rejected.`,
      send: (comment) => call(versionRoutes.rejectVersion, { params, body: { comment } }),
    },
    publish: {
      label: 'Publish',
      title: `Publish version ${version}${state === 'proposed' ? ' without review' : ''}?`,
      body: explained(
        `Every node enforces it at once. ${state === 'proposed' ? 'The audit log will show that nobody approved it.' : ''}`,
        risks,
      ),
      done: `Version ${version} is live.`,
      goesLive: true,
      send: (comment) => call(versionRoutes.publishVersion, { params, body: { comment } }),
    },
    redo: {
      label: 'Redo on the live version',
      title: `Redo version ${version}?`,
      body: explained(
        'Its changes are made again on top of what is live now, as a new proposal that needs its own approval.',
      ),
      done: 'The changes are proposed again.',
      send: (comment) => call(versionRoutes.redoVersion, { params, body: { comment } }),
    },
    rollback: {
      label: `Roll back to version ${to}`,
      title: `Roll back to version ${to}?`,
      body: explained(
        'Its document goes live at once, as a new version. This is what changes:',
        <RollbackPreview {...params} version={to} from={liveVersion} />,
      ),
      done: `Rolled back to version ${to}.`,
      goesLive: true,
      send: (comment) =>
        call(versionRoutes.rollback, { params: { tenant, service }, body: { to, liveVersion, comment } }),
    },
  };
}

function RollbackPreview({ from, ...params }: VersionRef & { from: number }): ReactNode {
  const diff = useApi(versionRoutes.diffVersion, { params, query: { from } });
  return (
    <Panel flush>
      <Loaded query={diff}>
        {({ warnings, changes }) => (
          <>
            <Warnings warnings={warnings} />
            <Changes changes={changes} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

export function VersionActions({ version, diff }: { version: VersionSummary; diff: VersionDiff }): ReactNode {
  const { data: service } = useService();
  if (!service) return null;
  // The two are read at different moments, and a live version's rollback must start from that version.
  const liveVersion = version.state === 'live' ? version.version : (service.liveVersion ?? 0);
  return <Held value={{ version, diff, liveVersion }}>{(subject) => <Actions subject={subject} />}</Held>;
}

function Actions({ subject }: { subject: Subject }): ReactNode {
  const { version } = subject;
  const { me, whyNot } = useSession();
  const navigate = useNavigate();
  const offers = offersFor(version, me);
  const dialogs = dialogsFor(subject);
  return (
    <>
      {version.state !== 'superseded' && !whyNot('propose') && (
        <ActionButton
          variant={isOpen(version) ? 'subtle' : 'default'}
          to={servicePath(version, version.state === 'live' ? 'edit' : `edit?from=${version.version}`)}
        >
          {version.state === 'live' ? 'Edit' : 'Revise'}
        </ActionButton>
      )}
      {offers.map(({ step, whyNot: reason }, index) => {
        const { body, send, done, goesLive, ...wording } = dialogs[step];
        return (
          <DialogButton
            key={step}
            {...wording}
            danger={step === 'reject'}
            button={{
              whyNot: reason,
              variant: index === offers.length - 1 && step !== 'rollback' ? 'filled' : 'default',
            }}
            send={(entered) => send(entered('comment'))}
            done={goesLive ? undefined : done}
            onDone={(result) => {
              if (goesLive) void notifyDelivery(result, done);
              if (result.version !== version.version) void navigate(versionPath(result));
            }}
          >
            {body}
            <LongField name="comment" label="Comment" placeholder="Optional" data-autofocus />
          </DialogButton>
        );
      })}
    </>
  );
}
