import { Anchor, CloseButton, Stack, Text } from '@mantine/core';
import { lookUpRoutes, type Refusal } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { refreshMs, useApi, usePaged } from '../api/queries';
import { callerPath, versionPath } from '../shell/paths';
import { useSession } from '../shell/session';
import { Detail, Dimmed, Mono } from '../ui/cells';
import { PagedTable } from '../ui/data-table';
import { useFilter } from '../ui/filters';
import { Panel } from '../ui/panel';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { capitalised } from '../ui/wording';
import { whole } from '../usage/numbers';
import { CallerLink } from './caller-link';
import classes from './callers.module.css';

const causes = {
  blocked: 'Blocked (403)',
  unavailable: 'Redis was away (503)',
  overloaded: 'The node was overloaded (503)',
};

/** `shown` is the caller whose page this is, and needs no mention. */
function Reason({
  refusal: { outcome, limits, service },
  shown,
}: {
  refusal: Refusal;
  shown?: string;
}): ReactNode {
  if (outcome !== 'refused') return <Text fw={550}>{causes[outcome]}</Text>;
  return (
    <Stack gap={6}>
      {limits.map(({ owner, rule, caller, terms }) => (
        <div key={`${owner} ${rule} ${terms} ${caller}`}>
          <Text fw={550}>{owner === service ? rule : `${owner}/${rule}`}</Text>
          <Detail>
            {capitalised(terms)}
            {caller === 'all'
              ? ', for everybody together'
              : caller !== shown && (
                  <>
                    , for <CallerLink caller={caller} />
                  </>
                )}
          </Detail>
        </div>
      ))}
    </Stack>
  );
}

function Request({ refusal: { method, path } }: { refusal: Refusal }): ReactNode {
  const line = [method, path].filter(Boolean).join(' ');
  return line ? <Mono>{line}</Mono> : <Dimmed>—</Dimmed>;
}

function Identities({ names }: { names: string[] }): ReactNode {
  if (names.length === 0) return <Dimmed>—</Dimmed>;
  return names.map((name) => (
    <div
      key={name}
      style={{ whiteSpace: name.length < 80 && !name.startsWith('user:') ? 'nowrap' : undefined }}
    >
      <CallerLink caller={name} />
    </div>
  ));
}

function ServiceVersion({ refusal: { service, version } }: { refusal: Refusal }): ReactNode {
  const { tenant } = useSession();
  return (
    <Anchor component={Link} to={versionPath({ tenant, service, version })} inherit>
      {service}, version&nbsp;{version}
    </Anchor>
  );
}

/** The last day's refusals of a caller, a service, or a caller in a service. */
export function RecentRefusals({ caller, service }: { caller?: string; service?: string }): ReactNode {
  const { tenant } = useSession();
  const query = usePaged(
    lookUpRoutes.listRefusals,
    { params: { tenant }, query: { caller, service, limit: 10 } },
    { refetchInterval: refreshMs },
  );
  const when = ({ id, at, count, identities, limits }: Refusal): ReactNode => (
    <>
      <Anchor
        component={Link}
        to={callerPath(tenant, caller ?? identities[0] ?? limits[0]?.caller ?? 'all', id)}
        inherit
      >
        <Time at={at} exact />
      </Anchor>
      {count > 1 && <Detail>and {whole(count - 1)} more like it</Detail>}
    </>
  );
  return (
    <Panel title="Recent refusals" flush>
      <PagedTable
        label="Recent refusals"
        query={query}
        rowKey={({ id }) => id}
        empty={
          <Text p="md" c="dimmed">
            None was recorded in the last day.
          </Text>
        }
        columns={[
          { title: 'When', cell: when },
          { title: 'Why', cell: (refusal) => <Reason refusal={refusal} shown={caller} /> },
          {
            title: 'Request',
            cell: (refusal) => (
              <>
                <Request refusal={refusal} />
                <Detail>
                  <ServiceVersion refusal={refusal} />
                </Detail>
              </>
            ),
          },
          {
            title: caller ? 'Sent with' : 'Sent by',
            cell: ({ identities }) => <Identities names={identities.filter((name) => name !== caller)} />,
          },
        ]}
      />
    </Panel>
  );
}

/** The one refusal that the URL names. */
export function RefusalPanel({ id }: { id: string }): ReactNode {
  const { tenant } = useSession();
  const [, setRefusal] = useFilter('refusal');
  const query = useApi(lookUpRoutes.getRefusal, { params: { tenant, refusal: id } });
  return (
    <Panel
      title="This refusal"
      actions={<CloseButton aria-label="Close this refusal" onClick={() => setRefusal('')} />}
    >
      <Loaded query={query}>
        {(refusal) => (
          <Stack>
            {refusal.id !== id && (
              <Text c="dimmed">
                That request’s own record was not kept. This is the same caller’s nearest in time.
              </Text>
            )}
            <RefusalFacts refusal={refusal} />
          </Stack>
        )}
      </Loaded>
    </Panel>
  );
}

function RefusalFacts({ refusal }: { refusal: Refusal }): ReactNode {
  const { id, at, count, location, identities, plan, requestId, traceId } = refusal;
  const facts = {
    Why: <Reason refusal={refusal} />,
    When: (
      <>
        <Time at={at} exact />
        {count > 1 && <Detail>and {whole(count - 1)} more like it, within two seconds</Detail>}
      </>
    ),
    Service: (
      <>
        <ServiceVersion refusal={refusal} />
        <Detail>In the location {location}</Detail>
      </>
    ),
    Request: <Request refusal={refusal} />,
    'Sent by': <Identities names={identities} />,
    'Plan at the time': plan,
    'Refusal id': <Mono>{id}</Mono>,
    'Request id': requestId && <Mono>{requestId}</Mono>,
    'Trace id': traceId && <Mono>{traceId}</Mono>,
  };
  return (
    <dl className={classes.facts}>
      {Object.entries(facts).map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
