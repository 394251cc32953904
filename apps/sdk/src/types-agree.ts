// The public types can't import the contracts, so the type check fails here when the two drift apart. Nothing runs it.
import type * as Contracts from '@weir/contracts';
import type * as Public from './types';

/** Assignability alone overlooks an optional field that one side lacks, so this names each field that differs. */
type Differences<One, Other> = {
  [Field in keyof One | keyof Other]: Field extends keyof One & keyof Other
    ? [Pick<One, Field>, Pick<Other, Field>] extends [Pick<Other, Field>, Pick<One, Field>]
      ? never
      : Field
    : Field;
}[keyof One | keyof Other];

type None<Fields extends never> = Fields;

/** The SDK fills in `service`, and turns any `user` into text. */
type Converted = 'service' | 'user';

export type Agreements = [
  None<Differences<Omit<Public.Check, Converted>, Omit<Contracts.Check, Converted | 'sdk'>>>,
  None<Differences<Omit<Public.Charge, Converted>, Omit<Contracts.Charge, Converted>>>,
  None<Differences<Public.Finish, Omit<Contracts.FinishRequest, 'ticket' | 'sdk'>>>,
  None<Differences<Public.CheckedLimit, Contracts.CheckedLimit>>,
  None<Differences<Omit<Public.CheckResult, 'failed'>, Omit<Contracts.CheckResult, 'costSources'>>>,
  None<Differences<Public.FinishResult, Contracts.FinishResult>>,
];
