import { Alert, Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { formatPath, toYaml, type Problem } from '@weir/policy';
import { lazy, Suspense, useMemo, useState, type ReactNode } from 'react';
import { servicePath, tenantPath } from '../shell/paths';
import { useSession } from '../shell/session';
import { useFilter } from '../ui/filters';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { Loading } from '../ui/states';
import { ChecksPanel } from './checks-panel';
import { withValue, type Data, type Path } from './draft/data';
import { dataOf, judgeFor, type Base, type Content, type Draft } from './draft/draft';
import { useDraft } from './draft/use-draft';
import { EditorActions } from './editor-actions';
import classes from './editor.module.css';
import { FormView } from './form/form-view';
import { ImportButton } from './import-button';
import { MovedBase } from './moved-base';
import { TryRequest } from './try-request';
import { usePrefill } from './use-prefill';

const YamlView = lazy(() => import('./yaml-view'));

const statusLines = {
  untouched: '',
  stored: 'Your draft is kept in this browser.',
  unstored: 'Your latest changes would not survive a reload yet.',
};

interface EditorProps {
  /** Absent for a new one. */
  service?: string;
  live: Base | null;
  /** What `start` was written against. */
  base: Base | null;
  /** What to show until something is changed. */
  start: Data;
  description: string;
  storageKey: string;
}

export function Editor({ service, live, base, start, description, storageKey }: EditorProps): ReactNode {
  const { tenant } = useSession();
  const fresh = useMemo((): Draft => ({ base, content: { data: start } }), [base, start]);
  const state = useDraft(storageKey, fresh);
  const { draft } = state;
  const [view, setView] = useFilter('view');
  const [spotlight, setSpotlight] = useState<Problem>();

  const inYaml = view === 'yaml';
  const content = useMemo(
    (): Content => (inYaml && 'data' in draft.content ? { text: toYaml(draft.content.data) } : draft.content),
    [inYaml, draft.content],
  );
  const [settled] = useDebouncedValue(content, 200);
  const verdict = useMemo(() => judgeFor(service, settled), [service, settled]);
  const data = inYaml ? undefined : dataOf(content);
  const moved = live && live.version !== draft.base?.version;
  // Only a retirement leaves a draft with a base and nothing live.
  const current = live ? state : { ...state, draft: { ...draft, base: null } };

  const setData = (changed: Data): void => state.change({ ...draft, content: { data: changed } });
  const goTo = (path: Path): void => setSpotlight({ path: formatPath(path), message: '' });
  const pick = (problem: Problem): void => setSpotlight({ ...problem });
  usePrefill(data, setData, goTo);

  const form = data && {
    data,
    // A blank form isn't wrong yet.
    problems: state.status === 'untouched' && !spotlight ? [] : verdict.problems,
    spotlight,
    goTo,
    set: (path: Path, value: unknown) => setData((withValue(data, path, value) ?? {}) as Data),
  };

  return (
    <Page
      title={service ? `Edit ${service}` : 'New service'}
      description={description}
      trail={[
        { label: 'Services', to: tenantPath(tenant, 'services') },
        ...(service ? [{ label: service, to: servicePath({ tenant, service }) }] : []),
      ]}
    >
      {moved && <MovedBase draft={draft} document={verdict.document} live={live} onChange={state.change} />}
      <Group gap="xs" className={classes.toolbar}>
        <SegmentedControl
          aria-label="View of the draft"
          data={['Form', 'YAML']}
          value={inYaml ? 'YAML' : 'Form'}
          onChange={(chosen) => {
            setSpotlight(undefined);
            setView(chosen === 'YAML' ? 'yaml' : '');
          }}
        />
        <Text c="dimmed" fz="xs" flex={1} className={classes.status} data-status={state.status}>
          {statusLines[state.status]}
        </Text>
        <Group gap="xs" ml="auto">
          <EditorActions
            state={current}
            obstacle={moved ? `First settle what version ${live.version} changed.` : undefined}
            judgeNow={() => judgeFor(service, content)}
            onProblem={pick}
          />
        </Group>
      </Group>
      <div className={classes.columns}>
        {inYaml && 'text' in content && (
          <Panel flush>
            <Suspense fallback={<Loading />}>
              <YamlView
                text={content.text}
                verdict={verdict}
                spotlight={spotlight}
                onChange={(text) => state.change({ ...draft, content: { text } })}
              />
            </Suspense>
          </Panel>
        )}
        {form && (
          <FormView
            form={form}
            isNew={!service}
            importer={<ImportButton data={form.data} isNew={!service} onImport={setData} />}
          />
        )}
        {!inYaml && !form && (
          <Alert color="red" title="The form can’t show this draft">
            Its YAML can’t be read. Mend it in the YAML view, or discard the draft.
          </Alert>
        )}
        <Stack className={classes.aside}>
          <ChecksPanel verdict={verdict} live={current.draft.base?.document} onPick={pick} />
          <TryRequest document={verdict.document} policy={verdict.policy} />
        </Stack>
      </div>
    </Page>
  );
}
