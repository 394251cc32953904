import { SHORTENED_PROBLEM } from '@weir/contracts';
import { hasConcealedParameter, readCaller, type ApiKeySource, type ServicePolicy } from '@weir/policy';
import { invalidField } from '../../http/problem';

/** The key header of one of these services, if the text names it: its value is a key, whatever the header is called. */
export function keySourceIn(typed: string, policies: readonly ServicePolicy[]): ApiKeySource | undefined {
  const text = typed.toLowerCase();
  return policies
    .map(({ apiKey }) => apiKey)
    .find((source) => 'header' in source && text.includes(`${source.header}=`));
}

/** The whole name of the caller in a request's field `caller`. */
export function requireName(typed: string, policies: readonly ServicePolicy[] = []): string {
  const {
    name,
    isShortened,
    problem = SHORTENED_PROBLEM,
  } = readCaller(typed, { apiKey: keySourceIn(typed, policies) });
  if (name === undefined || isShortened) throw invalidField('caller', problem);
  return name;
}

export function requireReadable(caller: string): void {
  if (!hasConcealedParameter(caller)) return;
  throw invalidField(
    'caller',
    "gives a path parameter's fingerprint, from which its count can't be found. Give the value as it stands in the path",
  );
}
