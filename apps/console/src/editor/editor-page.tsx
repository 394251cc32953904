import { serviceRoutes, type ServiceDetail } from '@weir/contracts';
import { useMemo, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { refreshMs, useApi } from '../api/queries';
import { WaitingVersions } from '../service/waiting-versions';
import { useServiceRef, useSession } from '../shell/session';
import { Page } from '../ui/page';
import { Loaded } from '../ui/states';
import { firstRule, type Draft } from './draft/draft';
import { draftScope } from './draft/storage';
import { Editor } from './editor';
import { useBase, useVersion } from './use-version';

const blank: Draft = {
  base: null,
  content: { data: { service: undefined, rules: [firstRule] }, comments: [] },
};

export function EditorPage(): ReactNode {
  const { me } = useSession();
  const { tenant, service } = useServiceRef();
  const [params] = useSearchParams();
  const from = Number(params.get('from')) || undefined;
  const scope = draftScope(me.id, tenant, service);
  if (service) return <ServiceEditor key={`${scope}${from}`} from={from} scope={scope} />;
  return <Editor key={scope} live={null} fresh={blank} scope={scope} />;
}

function ServiceEditor({ from, scope }: { from: number | undefined; scope: string }): ReactNode {
  const params = useServiceRef();
  const detail = useApi(serviceRoutes.getService, { params }, { refetchInterval: refreshMs });
  const { liveVersion, latestVersion }: Partial<ServiceDetail> = detail.data ?? {};
  const live = useBase(liveVersion, detail.data);

  const version = from ?? (liveVersion === null ? latestVersion : undefined);
  const chosen = useVersion(version);
  const chosenBase = useBase(version, chosen.data);
  const start = version === undefined ? live : chosenBase;

  // A version that never went live keeps its base, so that revising it doesn't take back what has gone live since.
  const keepsBase = live && chosen.data?.publishedAt === null;
  const oldBaseVersion = keepsBase ? chosen.data?.baseVersion : undefined;
  const oldBaseQuery = useVersion(oldBaseVersion);
  const oldBase = useBase(oldBaseVersion, oldBaseQuery.data);

  const base = keepsBase ? oldBase : live;
  const fresh = useMemo(
    () => start && { base, from: version, content: { data: start.document, comments: start.comments } },
    [base, version, start],
  );
  if (!detail.data || !fresh || (oldBaseVersion && !oldBase)) {
    return (
      <Page title={`Edit ${params.service}`}>
        <Loaded<unknown> query={!detail.data ? detail : !start ? chosen : oldBaseQuery}>{() => null}</Loaded>
      </Page>
    );
  }
  return (
    <Editor service={params.service} live={live} fresh={fresh} from={from} scope={scope}>
      <WaitingVersions service={detail.data} />
    </Editor>
  );
}
