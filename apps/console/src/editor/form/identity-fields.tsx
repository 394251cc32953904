import { NativeSelect } from '@mantine/core';
import { isRecord } from '@weir/policy';
import { useState, type ReactNode } from 'react';
import type { Path } from '../draft/data';
import { useField } from './context';
import { TextField } from './fields';
import { Row } from './parts';

/** Each place that an identity can come from, with what choosing it writes. */
type Places = Record<string, { label: string; start: object | undefined }>;

const keyPlaces: Places = {
  header: { label: 'A header', start: undefined },
  query: { label: 'A query parameter', start: { query: 'api_key' } },
  bearer: { label: 'The bearer token', start: { bearer: true } },
};

const userPlaces: Places = {
  none: { label: 'Nowhere', start: undefined },
  header: { label: 'A header', start: { header: 'x-user-id' } },
  jwt: { label: 'A verified JWT', start: { jwt: { jwksUrl: '' } } },
};

function usePlace(path: Path, label: string, places: Places): [place: string, select: ReactNode] {
  const { value, set, marks } = useField(path);
  const names = Object.keys(places);
  const written = names.find((name) => isRecord(value) && name in value);
  // Clearing the last input of a source removes the source from the document. Its inputs must stay on screen.
  const [last, setLast] = useState(written);
  if (written && written !== last) setLast(written);
  const place = written ?? last ?? names[0] ?? '';
  const select = (
    <NativeSelect
      label={label}
      data-field={marks['data-field']}
      error={written ? undefined : marks.error}
      data={Object.entries(places).map(([name, { label: text }]) => ({ value: name, label: text }))}
      value={place}
      onChange={({ target }) => {
        setLast(target.value);
        set(places[target.value]?.start);
      }}
    />
  );
  return [place, select];
}

export function IdentityFields(): ReactNode {
  const [key, user] = [
    ['identity', 'apiKey'],
    ['identity', 'user'],
  ];
  const [keyPlace, keySelect] = usePlace(key, 'API keys come from', keyPlaces);
  const [userPlace, userSelect] = usePlace(user, 'Users come from', userPlaces);
  return (
    <>
      <Row>
        {keySelect}
        {keyPlace === 'header' && (
          <TextField path={[...key, 'header']} label="Key header" placeholder="x-api-key" />
        )}
        {keyPlace === 'query' && <TextField path={[...key, 'query']} label="Key parameter" />}
      </Row>
      <Row>
        {userSelect}
        {userPlace === 'header' && (
          <TextField path={[...user, 'header']} label="User header" description="From a trusted proxy only" />
        )}
        {userPlace === 'jwt' && (
          <>
            <TextField path={[...user, 'jwt', 'jwksUrl']} label="JWKS URL" />
            <TextField path={[...user, 'jwt', 'claim']} label="Claim" placeholder="sub" />
            <TextField path={[...user, 'jwt', 'issuer']} label="Issuer" placeholder="Any" />
            <TextField path={[...user, 'jwt', 'audience']} label="Audience" placeholder="Any" />
          </>
        )}
      </Row>
    </>
  );
}
