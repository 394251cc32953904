import { Alert, Text } from '@mantine/core';
import { usageRoutes, type SampleSummary, type VersionDetail } from '@weir/contracts';
import { lazy, Suspense, type ReactNode } from 'react';
import { useApi } from '../api/queries';
import { Detail } from '../ui/cells';
import { Panel, PanelRow } from '../ui/panel';
import { Loaded, Loading } from '../ui/states';
import { counted } from '../ui/wording';
import { NotEnoughData } from './not-enough-data';
import { whole } from './numbers';
import { OutlookView } from './outlook-view';
import { Remarks } from './remarks';

// The charts are heavy, and the diff above shouldn't wait for them.
const ComparisonView = lazy(async () => ({ default: (await import('./comparison-view')).ComparisonView }));

function describeSample({ requests, callers, oneCallerIn }: SampleSummary): string {
  const share = oneCallerIn === 1 ? 'every recorded request' : `1 caller in ${whole(oneCallerIn)}`;
  return `From a sample of ${counted(requests, 'request')} by ${counted(callers, 'caller')}: ${share}.`;
}

/** Stands under the diff of a version that is proposed or approved. */
export function ImpactPanel({
  version: { tenant, service, version },
}: {
  version: VersionDetail;
}): ReactNode {
  const query = useApi(
    usageRoutes.getImpact,
    { params: { tenant, service, version } },
    { refetchInterval: ({ enoughData }) => (enoughData ? 60_000 : 5000) },
  );
  return (
    <Panel title="Impact" flush>
      <Loaded query={query}>
        {({ summary, caveat, sample, unjudged, result, outlook }) => (
          <>
            {result ? (
              <>
                <PanelRow>
                  <Text size="md">{summary}</Text>
                  <Detail>{describeSample(sample)}</Detail>
                  {caveat && (
                    <Alert color="yellow" mt="xs">
                      {caveat}
                    </Alert>
                  )}
                </PanelRow>
                {outlook && <OutlookView outlook={outlook} requests={result.requests} />}
                <Suspense fallback={<Loading />}>
                  <ComparisonView
                    result={{ ...result, notes: result.notes.filter((note) => note !== caveat) }}
                    title={outlook ? 'Over the recent traffic' : undefined}
                    names={['This version', 'The live version']}
                  />
                </Suspense>
              </>
            ) : (
              <NotEnoughData summary={summary} />
            )}
            <Remarks
              title="Left out, since the sample can’t judge them"
              remarks={unjudged.map(({ rule, reason }) => `${rule}: ${reason}`)}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
