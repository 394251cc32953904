import { Checkbox, Group, Stack } from '@mantine/core';
import { asFlag } from '@weir/policy';
import { useState, type ReactNode } from 'react';
import { Panel } from '../../ui/panel';
import { useField } from './context';
import { CommaField, TextField } from './fields';
import { IdentityFields } from './identity-fields';
import { Row, useFold } from './parts';
import { UnknownFields } from './unknown-fields';

const foldedFields = [
  'identity',
  'exempt',
  'corsOrigins',
  'upstreamTimeout',
  'appliesTo',
  'preserveHost',
  'envoyDomains',
];

export function ServicePanel({ isNew }: { isNew: boolean }): ReactNode {
  const more = useFold(
    'Identity and more',
    foldedFields.map((field) => [field]),
  );
  const preserveHost = useField(['preserveHost']);
  // A name that was changed in the YAML has to be mended here too. Its field then stays while it is typed in.
  const [wasRenamed, setWasRenamed] = useState(false);
  if (useField(['service']).marks.error && !wasRenamed) setWasRenamed(true);
  return (
    <Panel title="Service">
      <Stack gap="sm">
        <UnknownFields />
        {(isNew || wasRenamed) && (
          <Row>
            <TextField path={['service']} label="Service name" description="Such as shop" />
          </Row>
        )}
        <Row>
          <CommaField
            path={['upstream']}
            label="Upstream"
            placeholder="None: decisions only"
            description="Such as http://127.0.0.1:9000"
          />
          <CommaField
            path={['hosts']}
            label="Hosts"
            placeholder="Any"
            description="With commas between them"
          />
          <TextField path={['pathPrefix']} label="Path prefix" placeholder="/" />
        </Row>
        <Group ml={-6}>{more.toggle}</Group>
        {more.open && (
          <>
            <IdentityFields />
            <Row>
              <CommaField
                path={['exempt']}
                label="Exempt addresses"
                placeholder="None"
                description="Addresses or ranges"
              />
              <CommaField
                path={['corsOrigins']}
                label="CORS origins"
                placeholder="None"
                description="They may read a refusal"
              />
              <TextField path={['upstreamTimeout']} label="Upstream timeout" placeholder="30s" />
              <CommaField
                path={['appliesTo']}
                label="Shared with"
                placeholder="No other service"
                description="Names of services, or all"
              />
              <CommaField
                path={['envoyDomains']}
                label="Envoy domains"
                placeholder="Only the service’s name"
                description="Such as default/eg/http"
              />
            </Row>
            <Checkbox
              label="Send the client’s Host to the upstream"
              {...preserveHost.marks}
              checked={asFlag(preserveHost.value) === true}
              onChange={({ target }) => preserveHost.set(target.checked || undefined)}
            />
          </>
        )}
      </Stack>
    </Panel>
  );
}
