import type { TextInputProps } from '@mantine/core';
import { resolveCaller } from '@weir/contracts';
import { callerForms, type CallerKind } from '@weir/policy';
import type { ReactNode } from 'react';
import { ApiError, call } from '../api/client';
import { Field } from '../ui/form';

/** A form's field `caller`. Read it with `resolveTyped`. */
export function CallerField({
  kinds,
  ...props
}: TextInputProps & { kinds: readonly CallerKind[] }): ReactNode {
  return (
    <Field
      name="caller"
      label="Caller"
      description={`${callerForms(kinds)}, or as a list shows it. A key is sent only as its fingerprint.`}
      spellCheck={false}
      {...props}
    />
  );
}

/** The name of the caller that was typed into a `CallerField`. Rejects with a problem that the form puts at the field. */
export async function resolveTyped(
  tenant: string,
  typed: string,
  kinds: readonly CallerKind[],
): Promise<string> {
  const { name, problem } = await resolveCaller(call, tenant, typed, kinds);
  if (name !== undefined) return name;
  throw new ApiError(problem, 400, undefined, [{ path: 'caller', message: problem }]);
}
