import type { ServicePolicy } from '@weir/policy';
import type { ReactNode } from 'react';
import { Mono } from '../ui/cells';
import { Facts } from '../ui/facts';
import { Panel } from '../ui/panel';
import { capitalised } from '../ui/wording';
import { describeKeySource } from './key-source';

const listed = (values: string[]): ReactNode => values.length > 0 && <Mono>{values.join(', ')}</Mono>;

export function RoutingPanel({ policy }: { policy: ServicePolicy }): ReactNode {
  const { appliesTo, user, rules } = policy;
  const route = {
    Hosts: listed(policy.hosts) || 'Any that no other service names',
    'Path prefix': <Mono>{policy.pathPrefix}</Mono>,
    Upstream:
      listed(policy.upstreams) ||
      (!rules.some(({ upstreams }) => upstreams.length > 0) && 'None: gateways ask the decision service'),
  };
  return (
    <Panel title="Requests">
      <Facts
        facts={{
          ...(appliesTo
            ? { 'Shared by': appliesTo === 'all' ? 'Every service of the tenant' : listed(appliesTo) }
            : route),
          'Envoy domains': listed(policy.envoyDomains),
          'API key':
            rules.some(({ by }) => by.some(({ kind }) => kind === 'apiKey')) &&
            capitalised(describeKeySource(policy.apiKey)),
          User:
            user && ('header' in user ? `The header ${user.header}` : `The claim ${user.jwt.claim} of a JWT`),
          'Never counted': listed(policy.exempt),
          'CORS origins': listed(policy.corsOrigins),
        }}
      />
    </Panel>
  );
}
