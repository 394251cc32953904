import { Alert, FileInput, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { IconFileText, IconHistory } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { uploadLimits, versionRoutes, type Replay } from '@weir/contracts';
import { useState, type ReactNode } from 'react';
import { useApi } from '../api/queries';
import { useLoadedService } from '../service/use-service';
import { useServiceRef, useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { Detail } from '../ui/cells';
import { useFilter } from '../ui/filters';
import { Panel, PanelRow } from '../ui/panel';
import { Snippet } from '../ui/snippet';
import { Empty } from '../ui/states';
import { Time } from '../ui/time';
import { counted } from '../ui/wording';
import { ComparisonView } from './comparison-view';
import { uploadLog } from './upload-log';

interface ReplayInput {
  file: File;
  version: string;
  against: string;
}

export function ReplayTab(): ReactNode {
  const ref = useServiceRef();
  const { whyNot } = useSession();
  const { latestVersion, liveVersion } = useLoadedService();
  const [file, setFile] = useState<File | null>(null);
  const [chosen, setVersion] = useFilter('version');
  const [chosenAgainst, setAgainst] = useFilter('against');
  const version = chosen || String(latestVersion);
  const against =
    chosenAgainst || String(liveVersion === null || String(liveVersion) === version ? 'none' : liveVersion);
  const versions = useApi(versionRoutes.listVersions, { params: ref, query: {} }).data?.items ?? [];
  const choices = versions.map(({ version, state }) => ({
    value: String(version),
    label: `Version ${version} (${state})`,
  }));
  const replay = useMutation({
    mutationFn: (input: ReplayInput) =>
      uploadLog(input.file, {
        params: { ...ref, version: input.version },
        query: { against: input.against === 'none' ? undefined : input.against },
      }),
  });
  return (
    <Stack gap="lg">
      <Panel>
        <Stack gap="xs">
          <Group align="flex-end" gap="sm">
            <FileInput
              label="Access log"
              placeholder="Choose a file"
              leftSection={<IconFileText size={16} />}
              flex="1 1 14rem"
              miw={0}
              value={file}
              onChange={setFile}
            />
            <NativeSelect
              label="Through"
              data={choices}
              value={version}
              onChange={({ target }) => setVersion(target.value)}
            />
            <NativeSelect
              label="Compared with"
              data={[{ value: 'none', label: 'Nothing' }, ...choices]}
              value={against}
              onChange={({ target }) => setAgainst(target.value)}
            />
            <ActionButton
              whyNot={whyNot('propose') ?? (file ? undefined : 'Choose a log first.')}
              loading={replay.isPending}
              onClick={() => file && replay.mutate({ file, version, against })}
            >
              Replay
            </ActionButton>
          </Group>
          <Detail>
            From a proxy, load balancer or CDN, as text or JSON; up to {uploadLimits.megabytes} MB once
            gzipped, which this page does for you. The log is not kept.
          </Detail>
          {replay.error && <Alert color="red">{replay.error.message}</Alert>}
        </Stack>
      </Panel>
      {replay.data ? (
        <Result replay={replay.data} input={replay.variables} />
      ) : (
        <Panel>
          <Empty
            icon={IconHistory}
            title="See what a version would have done"
            description="The log runs through the real limiter on its own clock, and spends nobody’s allowance. For a log of any size:"
          >
            <Snippet>weir replay quota.yaml access.log</Snippet>
          </Empty>
        </Panel>
      )}
    </Stack>
  );
}

function Result({
  replay,
  input: { file, version, against },
}: {
  replay: Replay;
  input: ReplayInput;
}): ReactNode {
  const { requests, from, to, skippedLines, firstSkippedLines } = replay;
  return (
    <Panel title={`Replay of ${file.name}`} flush>
      <PanelRow>
        <Text>
          {counted(requests, 'request')}
          {from && to && (
            <>
              {' '}
              from <Time at={from} exact /> to <Time at={to} exact />
            </>
          )}
          .
        </Text>
        {skippedLines > 0 && (
          <Detail>
            Skipped {counted(skippedLines, 'line')} without a whole request, the first at line{' '}
            {firstSkippedLines[0]}.
          </Detail>
        )}
      </PanelRow>
      <ComparisonView result={replay} names={[`Version ${version}`, `Version ${against}`]} />
    </Panel>
  );
}
