import type { Rule } from '@weir/policy';

/** Whether a rule depends on plans or accounts. */
export function usesRecords({ by, overrides }: Rule): boolean {
  return by.some(({ kind }) => kind === 'account') || overrides.some(({ plans }) => plans);
}
